// Saves and restores the folders that a sandbox without an image can write.

import { readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { builtFile, makeStateFolder, readTail, withScratchFolder } from '#libs/host/system';
import { type Sandbox, SandboxError } from '../sandbox.js';
import { type ChangeLimits, CHANGES_MS, type Order, PROGRAM } from './order.js';

const OUT = '/opt/out';
const MEMORY_BYTES = 4 * 1024 ** 3;

export interface WritableFolders {
  sandbox: Sandbox;
  /** The host's path for each path inside. */
  mounts: Record<string, string>;
  scratch: string;
}

export function readChangesProgram(): Promise<string> {
  return readFile(builtFile('libs/sandbox/changes.cjs'), 'utf8');
}

/** The program's last line says why. */
export function failureOf(said: string): SandboxError {
  return new SandboxError(said.trim().split('\n').at(-1) || 'the program that copies its files was stopped');
}

function perform(
  { sandbox, mounts, scratch }: WritableFolders,
  order: Order,
  archive: string,
): Promise<void> {
  return withScratchFolder(scratch, async (folder) => {
    const workspace = join(folder, 'out');
    const stderrFile = join(folder, 'stderr');
    await makeStateFolder(workspace);
    const { exitCode } = await sandbox.run({
      // A command's own output is cut at a length.
      argv: ['sh', '-c', 'exec node "$@" >archive', 'changes', PROGRAM, JSON.stringify(order)],
      workspace,
      workdir: OUT,
      writable: mounts,
      files: { [PROGRAM]: await readChangesProgram() },
      scratch: join(folder, 'scratch'),
      stdinFile: order.action === 'restore' ? archive : undefined,
      stdoutFile: join(folder, 'stdout'),
      stderrFile,
      wallMs: CHANGES_MS,
      memoryBytes: MEMORY_BYTES,
    });
    if (exitCode !== 0) throw failureOf(await readTail(stderrFile, 1000));
    if (order.action === 'save') await rename(join(workspace, 'archive'), archive);
  });
}

export function saveFolders(place: WritableFolders, archive: string, limits: ChangeLimits): Promise<void> {
  const folders = Object.keys(place.mounts);
  return perform(place, { action: 'save', folders, startedMs: null, ...limits }, archive);
}

export function restoreFolders(place: WritableFolders, archive: string): Promise<void> {
  return perform(place, { action: 'restore' }, archive);
}
