import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import {
  endProcessTree,
  identify,
  pause,
  type ProcessTree,
  processTreeSchema,
  readJson,
  readTail,
  writeJsonDurably,
} from '#libs/host/system';
import { asDeclared, type EngineHost, type Prepared, type RunningEngine } from './engine.js';

const STOP_GRACE_MS = 5000;
const READY_POLL_MS = 50;

function recordFile(folder: string): string {
  return join(folder, 'engine.json');
}

/** Ends the engine that this node last started, also one that outlived a crash and still holds the GPU. */
export async function endRecordedProcess(folder: string): Promise<void> {
  const tree = await readJson(recordFile(folder), processTreeSchema).catch(() => null);
  if (tree?.marker) await endProcessTree(tree, STOP_GRACE_MS);
  await rm(recordFile(folder), { force: true });
}

async function answers(url: string, signal: AbortSignal): Promise<boolean> {
  const response = await fetch(url, { signal }).catch(() => null);
  await response?.body?.cancel().catch(() => undefined);
  return response?.status === 200;
}

export interface Launch {
  commandFor: (port: number) => string[];
  /** The whole environment. Default: the host's. */
  envFor?: (port: number) => NodeJS.ProcessEnv;
  readyPath: string;
  cwd?: string;
}

/** Starts a model server on a free loopback port, and returns once `readyPath` answers 200. */
export async function startServer(
  host: EngineHost,
  { commandFor, envFor, readyPath, cwd = host.folder }: Launch,
): Promise<RunningEngine> {
  const port = await getPort({ host: '127.0.0.1' });
  const argv = commandFor(port);
  const [file = '', ...args] = argv;
  const id = randomUUID();
  const marker = `TRIALFARM_ENGINE_ID=${id}`;
  const logFile = join(host.folder, 'engine.log');
  if (existsSync(logFile)) renameSync(logFile, join(host.folder, 'engine.previous.log'));

  // Recorded before it starts, so that no crash can leave an engine that we know nothing of.
  await writeJsonDurably(recordFile(host.folder), { leader: null, marker } satisfies ProcessTree);
  const log = openSync(logFile, 'a', 0o600);
  const env = { ...(envFor?.(port) ?? host.env), TRIALFARM_ENGINE_ID: id };
  const child = spawn(file, args, { stdio: ['ignore', log, log], cwd, env, detached: true });
  closeSync(log);
  const death = new AbortController();
  child.on('error', (error) => death.abort(`the engine could not be started (${error.message})`));
  child.on('exit', (code, signal) =>
    death.abort(signal ? `the engine was killed by ${signal}` : `the engine exited with code ${code}`),
  );
  const leader = child.pid ? identify(child.pid) : null;
  await writeJsonDurably(recordFile(host.folder), { leader, marker } satisfies ProcessTree);

  const origin = `http://127.0.0.1:${port}`;
  const stop = (): Promise<void> => endRecordedProcess(host.folder);
  const givenUp = AbortSignal.any([host.signal, death.signal]);
  while (!(await answers(origin + readyPath, givenUp))) {
    if (givenUp.aborted) {
      const cause = death.signal.aborted
        ? String(death.signal.reason)
        : 'the engine was not ready within loadTimeout';
      await stop();
      const lastLines = (await readTail(logFile, 2000)).split('\n').slice(-4).join('\n');
      throw new Error(lastLines ? `${cause}. Its log ends:\n${lastLines}` : cause);
    }
    await pause(READY_POLL_MS, givenUp);
  }
  return {
    baseUrl: `${origin}/v1`,
    apiKey: null,
    context: null,
    build: null,
    argv,
    pid: child.pid,
    logFile,
    flags: {},
    died: death.signal,
    prepare: async (model): Promise<Prepared> => {
      if (death.signal.aborted) throw new Error(String(death.signal.reason));
      return asDeclared(model);
    },
    stop,
  };
}
