import { type ChildProcess, spawn, type StdioOptions } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { Server } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import {
  endProcess,
  exec,
  identify,
  inheritableDescriptors,
  memoryBytesUnder,
  type ProcessIdentity,
  tailOf,
  unprivileged,
} from '#libs/system';
import { idleWatch } from './idle.js';
import { logThroughPipe } from './output.js';
import { INSIDE, type Sandbox, SandboxError, type SandboxExit, type SandboxJob } from './sandbox.js';
import { createViews, type ViewOptions } from './view.js';

const SAMPLE_MS = 250;
const MAX_PROCESSES = 4096;

const ISOLATION = [
  ...['--unshare-all', '--unshare-user', '--die-with-parent', '--new-session'],
  ...['--uid', '1000', '--gid', '1000', '--hostname', 'sandbox', '--json-status-fd', '3'],
];

// Opens the gateway's port inside the sandbox's network, hands the listening socket to us, and exits.
// No relay stays behind for the agent's `pkill node` to hit.
const LISTEN = `const server = require("net").createServer().listen(${INSIDE.gatewayPort}, "127.0.0.1", () => process.send(0, server, () => process.exit()))`;

function launcher(job: SandboxJob): string[] {
  const script = [
    `ulimit -c 0; prlimit --pid $$ --nproc=${MAX_PROCESSES} 2>/dev/null`,
    job.onConnection ? `NODE_CHANNEL_FD=4 node --input-type=commonjs -e '${LISTEN}' </dev/null || exit` : '',
    'exec "$@" 4>&-',
  ];
  return ['/bin/sh', '-c', script.join('\n'), 'sandbox', ...job.argv];
}

/** Enforces the job's limits, and returns once nothing is left alive. Null if the command never ran. */
async function supervise(
  bwrap: ChildProcess,
  job: SandboxJob,
  lastOutputMs: () => number,
): Promise<SandboxExit | null> {
  const exit: SandboxExit = { exitCode: null, stoppedBy: null, startedAt: new Date(), wallMs: 0 };
  const seen: { init: ProcessIdentity | null; listener: Server | null } = { init: null, listener: null };
  let clock = performance.now();

  // When a PID namespace's first process dies, the kernel kills the rest before it reports that death.
  const killAll = async (): Promise<void> => (seen.init ? endProcess(seen.init, 'SIGKILL') : undefined);
  const stop = (why: SandboxExit['stoppedBy']): void => {
    if (exit.stoppedBy || exit.exitCode !== null) return;
    exit.stoppedBy = why;
    job.onStop?.();
    void killAll();
  };
  const abort = (): void => stop('signal');
  const wallTimer = setTimeout(() => stop('wall'), job.wallMs);
  const isIdle = job.idle && idleWatch(job.idle, lastOutputMs);
  const sampler = setInterval(() => {
    if (seen.init && memoryBytesUnder(seen.init.pid) > job.memoryBytes) stop('memory');
    if (seen.init && isIdle?.(seen.init.pid)) stop('idle');
  }, SAMPLE_MS);
  job.signal?.addEventListener('abort', abort);
  if (job.signal?.aborted) abort();

  bwrap.once('message', (_, listener) => {
    if (!(listener instanceof Server) || !job.onConnection) return;
    seen.listener = listener.on('connection', job.onConnection);
    exit.startedAt = new Date();
    clock = performance.now();
    wallTimer.refresh();
  });
  const ended = new Promise<Error | null>((resolve) =>
    bwrap.on('error', resolve).on('exit', () => resolve(null)),
  );

  for await (const line of createInterface({ input: bwrap.stdio[3] as Readable })) {
    const status = JSON.parse(line) as { 'child-pid'?: number; 'exit-code'?: number };
    if (status['child-pid']) seen.init = identify(status['child-pid']);
    if (exit.stoppedBy) await killAll();
    else exit.exitCode = status['exit-code'] ?? exit.exitCode;
  }
  exit.wallMs = Math.round(performance.now() - clock);
  clearTimeout(wallTimer);
  clearInterval(sampler);
  job.signal?.removeEventListener('abort', abort);

  const spawnError = await ended;
  await killAll();
  seen.listener?.close();
  if (spawnError) throw new SandboxError(`The sandbox could not start: ${spawnError.message}`);
  const ran = exit.exitCode !== null && (!job.onConnection || seen.listener !== null);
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
      const pipes = [join(job.scratch, 'stdout'), join(job.scratch, 'stderr')] as const;
      await mkdir(job.scratch);
      await exec('mkfifo', ['-m', '600', '--', ...pipes]);
      const view = await viewOf(job);
      const argv = unprivileged(
        [program, ...ISOLATION, ...view.args, '--', ...launcher(job)],
        [program, ...view.sources],
      );

      let lastOutputMs = 0;
      const heard = (): void => void (lastOutputMs = performance.now());
      const outputs = [
        logThroughPipe(pipes[0], job.stdoutFile, heard),
        logThroughPipe(pipes[1], job.stderrFile, heard),
      ];
      const streams = [
        openSync(job.stdinFile ?? '/dev/null', 'r'),
        ...outputs.map(({ descriptor }) => descriptor),
      ];
      const ended = supervise(start(argv, streams, inherited), job, () => lastOutputMs);
      // Even when a log cannot be written, nothing may be alive inside once we return.
      const [exit] = await Promise.all([ended, ...outputs.map(({ copied }) => copied)]).finally(() => ended);
      if (exit) return exit;
      throw new SandboxError(
        `The sandbox failed: ${(await tailOf(job.stderrFile, 500)) || 'bubblewrap was killed'}`,
      );
    },
  };
}
