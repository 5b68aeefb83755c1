import { homedir } from 'node:os';
import { findProgram, PROGRAMS, type Progress } from '#libs/programs';
import { packageRoot } from '#libs/system';
import { adviceFor } from './advice.js';
import { createBubblewrap } from './bubblewrap.js';
import { type Sandbox, SandboxError } from './sandbox.js';
import { IsolationError, proveIsolation } from './self-test.js';

/** This machine's sandbox, proven to start and to isolate. There is no running without one. */
export async function openSandbox(home: string, cache: string, progress: Progress): Promise<Sandbox> {
  const bwrap = await findProgram(PROGRAMS.bubblewrap, { cache, progress });
  const ripgrep = await findProgram(PROGRAMS.ripgrep, { cache, progress });
  const sandbox = createBubblewrap(bwrap, { ripgrep, hidden: [home, cache, packageRoot, homedir()] });
  try {
    await proveIsolation(sandbox, home);
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    const advice =
      error instanceof IsolationError
        ? `This machine takes no work until that is mended. Check that ${bwrap} is bubblewrap itself, and no wrapper.`
        : await adviceFor(error.message, bwrap);
    throw new SandboxError(`${error.message}\n\n${advice}`);
  }
  return sandbox;
}
