import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import pino, { type Logger } from 'pino';
import { LOOPBACK } from './addresses.js';
import { messageOf } from './files.js';

export type { Logger };

export function requiredSetting(name: string, env: NodeJS.ProcessEnv = process.env): string {
  const value = env[name];
  if (!value) throw new Error(`The environment variable ${name} is not set`);
  return value;
}

/** Runs a service, and then ends the process. The signal aborts when the process is asked to stop. */
export async function runService(
  name: string,
  serve: (log: Logger, signal: AbortSignal) => Promise<void>,
): Promise<never> {
  const options = {
    name,
    level: process.env.TRIALFARM_LOG_LEVEL ?? 'info',
    timestamp: pino.stdTimeFunctions.isoTime,
  };
  const log = pino(
    options,
    pino.destination({ sync: true }).on('error', () => undefined),
  );
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, () => stopping.abort());
  try {
    await serve(log, stopping.signal);
  } catch (error) {
    if (!stopping.signal.aborted) {
      console.error(messageOf(error));
      process.exit(1);
    }
  }
  process.exit(0);
}

/** To be called once the service is ready, which is all that a health check needs to know. */
export function serveHealth(): void {
  const { TRIALFARM_HEALTH_PORT: port, TRIALFARM_LISTEN: host } = process.env;
  if (port) createServer((_, response) => response.end('ok\n')).listen(Number(port), host || LOOPBACK);
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Waits for the time to pass or the signal to abort, whichever comes first. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Repeats a step that needs another service until it works, so that services can start in any order. */
export async function untilAvailable<T>(
  what: string,
  step: () => Promise<T>,
  log: Logger,
  signal: AbortSignal,
  isFinal: (error: unknown) => boolean = () => false,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await step();
    } catch (error) {
      signal.throwIfAborted();
      if (isFinal(error)) throw error;
      if (tries % 40 === 0) log.warn(`Waiting for ${what}: ${messageOf(error)}`);
      await pause(250, signal);
    }
  }
}

/** Shares one run of a slow step among all who ask for the same key while it runs. */
export function singleFlight<T>(): (key: string, step: () => Promise<T>) => Promise<T> {
  const running = new Map<string, Promise<T>>();
  return (key, step) => {
    const run = running.get(key) ?? step().finally(() => running.delete(key));
    running.set(key, run);
    return run;
  };
}

/** Runs a step with a signal that aborts after the time given, or with `outer`. */
export async function withDeadline<T>(
  ms: number,
  outer: AbortSignal,
  step: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // AbortSignal.timeout can be garbage collected inside AbortSignal.any, and then never fires.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), ms);
  try {
    return await step(AbortSignal.any([outer, deadline.signal]));
  } finally {
    clearTimeout(timer);
  }
}

/** Makes each call of a step wait for the one before, whether that works or not. */
export function inTurn(step: () => Promise<void>): () => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  return () => (last = last.then(step, step));
}
