import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, renameSync, statSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { cacheFolder, homeFolder, identify, LOOPBACK, type ProcessIdentity } from '#libs/host/system';
import { inHome } from './home.js';

const MAX_LOG_BYTES = 32 * 1024 ** 2;

export interface Command {
  argv: string[];
  /** An undefined value is not inherited. */
  env?: NodeJS.ProcessEnv;
  /** Ports of loopback, which it inherits as listening sockets. */
  ports?: number[];
  /** It is bubblewrap, and names its child on the descriptor after those. That child is the service. */
  namesChild?: boolean;
}

export const FIRST_INHERITED_FD = 3;

async function withListeners<T>(ports: number[], use: (descriptors: number[]) => Promise<T>): Promise<T> {
  const servers = ports.map((port) => createServer((socket) => socket.destroy()).listen(port, LOOPBACK));
  try {
    await Promise.all(servers.map((server) => once(server, 'listening')));
    // Node.js has no public name for a server's descriptor.
    return await use(servers.map((server) => (server as Server & { _handle: { fd: number } })._handle.fd));
  } finally {
    for (const server of servers) server.close();
  }
}

export function logFileOf(name: string): string {
  return inHome('logs', `${name}.log`);
}

/** Starts a process that outlives us. It writes straight to its log, so it needs nothing of its parent. */
export async function launch(
  name: string,
  { argv: [file = '', ...args], env, ports = [], namesChild }: Command,
): Promise<ProcessIdentity | null> {
  const logFile = logFileOf(name);
  if ((statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
    renameSync(logFile, `${logFile}.previous`);
  const log = openSync(logFile, 'a', 0o600);
  return withListeners(ports, async (listeners) => {
    const child = spawn(file, args, {
      cwd: '/',
      env: { ...process.env, TRIALFARM_HOME: homeFolder(), TRIALFARM_CACHE: cacheFolder(), ...env },
      stdio: ['ignore', log, log, ...listeners, ...(namesChild ? ['pipe' as const] : [])],
      detached: true,
    });
    child.unref();
    const identity = child.pid ? identify(child.pid) : null;
    await once(child, 'spawn');
    if (!namesChild) return identity;
    const [, pid] = /"child-pid": (\d+)/.exec(await text(child.stdio.at(-1) as Readable)) ?? [];
    return pid ? identify(Number(pid)) : null;
  }).finally(() => closeSync(log));
}
