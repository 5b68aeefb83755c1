// The state of a container that an archive of its files would not hold.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { RELAY_FOLDER } from '../order.js';

/** An agent's helpers may take a moment to notice that it has ended. */
const EXIT_GRACE_MS = 2000;
const NAMES_SHOWN = 5;
const PATHS_AT_ONCE = 200;
/** Node.js cannot read attributes. An image in which they were set has these programs. */
const ATTRIBUTE_READERS = [
  ['getfacl', '--skip-base', '--absolute-names'],
  ['getfattr', '--absolute-names'],
  ['getcap'],
] as const;

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** A zombie has no command line. */
function listProcesses(): string[] {
  return readdirSync('/proc')
    .filter(Number)
    .filter((pid) => {
      const line = readOrEmpty(`/proc/${pid}/cmdline`);
      return line !== '' && !line.includes(`${RELAY_FOLDER}/`);
    })
    .map((pid) => readOrEmpty(`/proc/${pid}/comm`).trim());
}

export async function requireOnlyFiles(): Promise<void> {
  const deadline = performance.now() + EXIT_GRACE_MS;
  for (let names = listProcesses(); names.length > 0; names = listProcesses()) {
    if (performance.now() > deadline)
      throw new Error(`processes were left running: ${[...new Set(names)].slice(0, NAMES_SHOWN).join(', ')}`);
    await sleep(50);
  }
  // Each table begins with a heading.
  if (['shm', 'sem', 'msg'].some((kind) => readOrEmpty(`/proc/sysvipc/${kind}`).trim().includes('\n')))
    throw new Error('shared memory, a semaphore or a message queue was left');
}

export function requireNoAttributes(paths: string[]): void {
  for (const [program, ...options] of ATTRIBUTE_READERS) {
    for (let start = 0; start < paths.length; start += PATHS_AT_ONCE) {
      const some = paths.slice(start, start + PATHS_AT_ONCE);
      const { pid, stdout } = spawnSync(program, [...options, ...some], { encoding: 'utf8' });
      if (!pid) break;
      const [path] = /\/.*/.exec(stdout) ?? [];
      if (path) throw new Error(`a file has an ACL, a capability or an extended attribute: ${path}`);
    }
  }
}
