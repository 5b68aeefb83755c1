import { type ChildProcess, spawn, type StdioOptions } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { Server } from 'node:net';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import {
  endProcess,
  identify,
  inheritableDescriptors,
  type ProcessIdentity,
  tailOf,
  unprivileged,
  type Usage,
  usageUnder,
} from '#libs/system';
import { LimitWatch } from './limits.js';
import { openStreams, type Streams } from './output.js';
import { portsOf, type Sandbox, SandboxError, type SandboxExit, type SandboxJob } from './sandbox.js';
import { createViews, type ViewOptions } from './view.js';

export const MAX_PROCESSES = 4096;

const ISOLATION = [
  ...['--unshare-all', '--unshare-user', '--die-with-parent', '--new-session'],
  ...['--uid', '1000', '--gid', '1000', '--hostname', 'sandbox', '--json-status-fd', '3'],
];

// Opens ports inside the sandbox's network, hands each listening socket to us, and exits.
// No relay stays behind for the agent's `pkill node` to hit.
const LISTEN = `(function open([port, ...rest]) {
  if (!port) process.exit();
  const server = require("net").createServer().listen(port, "127.0.0.1", () => process.send(Number(port), server, () => open(rest)));
})(process.argv.slice(1))`;

function launcher(job: SandboxJob): string[] {
  const ports = portsOf(job)
    .map(([port]) => port)
    .join(' ');
  const script = [
    `ulimit -c 0; prlimit --pid $$ --nproc=${MAX_PROCESSES} 2>/dev/null`,
    ports &&
      `NODE_OPTIONS= NODE_CHANNEL_FD=4 /opt/node/bin/node --input-type=commonjs -e '${LISTEN}' ${ports} </dev/null || exit`,
    'exec "$@" 4>&-',
  ];
  return ['/bin/sh', '-c', script.join('\n'), 'sandbox', ...job.argv];
}

/** Enforces the job's limits, and returns once nothing is left alive. Null if the command never ran. */
async function supervise(
  bwrap: ChildProcess,
  job: SandboxJob,
  streams: Streams,
): Promise<SandboxExit | null> {
  const [ports, listeners] = [new Map(portsOf(job)), [] as Server[]];
  let init: ProcessIdentity | null = null;
  // When a PID namespace's first process dies, the kernel kills the rest before it reports that death.
  const kill = async (): Promise<void> => (init ? endProcess(init, 'SIGKILL') : undefined);
  const usage = (): Usage | null => init && usageUnder([init.pid]);
  const watch = new LimitWatch(job, { ...streams, kill, usage });

  const onListener = (port: unknown, listener: unknown): void => {
    const accept = ports.get(Number(port));
    if (!(listener instanceof Server) || !accept) return;
    if (listeners.push(listener.on('connection', accept)) < ports.size) return;
    bwrap.off('message', onListener);
    watch.restartClock();
  };
  bwrap.on('message', onListener);
  const ended = new Promise<Error | null>((resolve) =>
    bwrap.on('error', resolve).on('exit', () => resolve(null)),
  );

  for await (const line of createInterface({ input: bwrap.stdio[3] as Readable })) {
    const status = JSON.parse(line) as { 'child-pid'?: number; 'exit-code'?: number };
    if (status['child-pid']) init = identify(status['child-pid']);
    if (watch.exit.stoppedBy) await kill();
    if (status['exit-code'] !== undefined) watch.exited(status['exit-code']);
  }
  const exit = watch.finish();

  const spawnError = await ended;
  await kill();
  for (const listener of listeners) listener.close();
  if (spawnError) throw new SandboxError(`The sandbox could not start: ${spawnError.message}`);
  const ran = exit.exitCode !== null && listeners.length === ports.size;
  return ran || exit.stoppedBy ? exit : null;
}

/** Starts bubblewrap with these standard streams, and closes our copies of them. */
function start([file = '', ...args]: string[], streams: number[], inherited: number[]): ChildProcess {
  const nothing = openSync('/dev/null', 'r');
  const stdio: StdioOptions = [...streams, 'pipe', 'ipc'];
  // Whatever started the node may have left it a descriptor, which would be a way out.
  const highest = Math.max(...inherited);
  while (stdio.length <= highest) stdio.push(inherited.includes(stdio.length) ? nothing : 'ignore');
  try {
    // Its own process group, so that Ctrl-C in a terminal reaches the node alone.
    return spawn(file, args, { stdio, env: { PATH: process.env.PATH }, detached: true });
  } finally {
    for (const descriptor of [...streams, nothing]) closeSync(descriptor);
  }
}

export function createBubblewrap(program: string, options: ViewOptions): Sandbox {
  const viewOf = createViews(options);
  const inherited = inheritableDescriptors();
  return {
    async run(job): Promise<SandboxExit> {
      await mkdir(job.scratch);
      const view = await viewOf(job);
      const argv = unprivileged(
        [program, ...ISOLATION, ...view.args, '--', ...launcher(job)],
        [program, ...view.sources],
      );
      const streams = await openStreams(job, job.scratch);
      const exit = await streams.whenLogged(
        supervise(start(argv, streams.descriptors, inherited), job, streams),
      );
      if (exit) return exit;
      throw new SandboxError(
        `The sandbox failed: ${(await tailOf(job.stderrFile, 500)) || 'bubblewrap was killed'}`,
      );
    },
  };
}
