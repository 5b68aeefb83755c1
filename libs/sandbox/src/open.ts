import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { type FindOptions, findProgram, PROGRAMS, type Progress } from '#libs/host/programs';
import { exec, isMac, messageOf, packageRoot, readJson } from '#libs/host/system';
import { findAdvice, findMacAdvice } from './advice.js';
import { createBubblewrap } from './bubblewrap.js';
import { Containers } from './containers/containers.js';
import { ContainerEngine } from './containers/engine.js';
import { tryOverlays } from './overlays.js';
import { type Sandbox, SandboxError } from './sandbox.js';
import { findDeveloperTools } from './seatbelt/environment.js';
import { createSeatbelt } from './seatbelt/seatbelt.js';
import { IsolationError, proveIsolation } from './self-test.js';
import { type TriedNeeds, tryNeeds } from './try-needs.js';
import type { ViewOptions } from './view.js';

const SEATBELT = '/usr/bin/sandbox-exec';

/** An older bubblewrap from PATH serves where a new one cannot be had, or may not start. */
async function findBubblewrap(
  home: string,
  view: ViewOptions,
  options: FindOptions,
): Promise<{ program: string; hasOverlays: boolean }> {
  const recent = await findProgram({ ...PROGRAMS.bubblewrap, oldest: '0.11' }, options).catch(() => null);
  if (recent && (await tryOverlays(createBubblewrap(recent, view), home, options.cache)))
    return { program: recent, hasOverlays: true };
  return { program: await findProgram(PROGRAMS.bubblewrap, options), hasOverlays: false };
}

/** A bubblewrap that can give a command a network of its own. The sandbox's choice comes first. */
export async function findNetworkIsolator(options: FindOptions): Promise<string> {
  const prove = (program: string): Promise<string> =>
    exec(program, ['--unshare-net', '--dev-bind', '/', '/', '/bin/sh', '-c', ':']).then(() => program);
  const recent = findProgram({ ...PROGRAMS.bubblewrap, oldest: '0.11' }, options).then(prove);
  return recent.catch(async () => {
    const program = await findProgram(PROGRAMS.bubblewrap, options);
    return prove(program).catch(async (error: unknown) => {
      const advice = await findAdvice(`bwrap: ${messageOf(error)}`, program);
      throw new SandboxError(
        `The embedded Temporal runs in a sandbox, so that no other user can reach it, and that did not start. ${messageOf(error)}\n\n${advice}`,
      );
    });
  });
}

/** This machine's sandbox, proven to start and to isolate. There is no running without one. */
export async function openSandbox(home: string, cache: string, progress: Progress): Promise<Sandbox> {
  const ripgrep = await findProgram(PROGRAMS.ripgrep, { cache, progress });
  const view = { ripgrep, hidden: [home, cache, packageRoot, homedir()] };
  const { program, hasOverlays } = isMac
    ? { program: SEATBELT, hasOverlays: false }
    : await findBubblewrap(home, view, { cache, progress });
  const farm = isMac
    ? await readJson(join(home, 'farm.json'), z.object({ ports: z.record(z.string(), z.number()) }))
    : null;
  const sandbox = isMac
    ? createSeatbelt(program, {
        ...view,
        farmPorts: Object.values(farm?.ports ?? {}),
        developerTools: await findDeveloperTools(),
      })
    : createBubblewrap(program, view);
  try {
    await proveIsolation(sandbox, home);
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    const advice = isMac
      ? findMacAdvice(error.message)
      : error instanceof IsolationError
        ? `This machine takes no work until that is mended. Check that ${program} is bubblewrap itself, and no wrapper.`
        : await findAdvice(error.message, program);
    throw new SandboxError(`${error.message}\n\n${advice}`);
  }
  return { ...sandbox, hasOverlays };
}

/** The sandbox after its whole self-test, which also tries what agents need. */
export async function openAgentSandbox(
  home: string,
  cache: string,
  progress: Progress,
): Promise<TriedNeeds & { sandbox: Sandbox }> {
  const sandbox = await openSandbox(home, cache, progress);
  const tried = await tryNeeds(sandbox, home);
  return { ...tried, sandbox: { ...sandbox, lacks: tried.gaps.map(({ name }) => name) } };
}

/** Podman or Docker, proven in the same way. Null if the machine has neither. */
export async function openContainers(
  home: string,
  cache: string,
  progress: Progress,
): Promise<Containers | null> {
  const engine = await ContainerEngine.find();
  if (!engine) return null;
  const containers = new Containers(engine, {
    ripgrep: await findProgram(PROGRAMS.ripgrep, { cache, progress }),
  });
  await proveIsolation(await containers.sandboxForSelfTest(), home);
  return containers;
}
