import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram, PROGRAMS, type Progress } from '#libs/programs';
import { packageRoot, removeFolder } from '#libs/system';
import { adviceFor } from './advice.js';
import { createBubblewrap } from './bubblewrap.js';
import { runHelper } from './helper.js';
import { type Sandbox, SandboxError } from './sandbox.js';

/** This machine's sandbox, proven to start. There is no running without one. */
export async function openSandbox(home: string, cache: string, progress: Progress): Promise<Sandbox> {
  const bwrap = await findProgram(PROGRAMS.bubblewrap, { cache, progress });
  const ripgrep = await findProgram(PROGRAMS.ripgrep, { cache, progress });
  const sandbox = createBubblewrap(bwrap, { ripgrep, hidden: [home, cache, packageRoot, homedir()] });

  const workspace = join(home, `sandbox-test-${randomUUID()}`);
  await mkdir(workspace);
  try {
    await runHelper(sandbox, workspace, 'git --version; node --version; rg --version');
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    throw new SandboxError(`${error.message}\n\n${await adviceFor(error.message, bwrap)}`);
  } finally {
    await removeFolder(workspace);
  }
  return sandbox;
}
