import { createServer } from 'node:http';
import pino, { type Logger } from 'pino';
import { machineSettings, readMachineSetting, readSettings } from '#libs/host/settings';
import { LOOPBACK } from './addresses.js';
import { pause } from './async.js';
import { messageOf } from './errors.js';
import { shrinkWhenIdle } from './idle-memory.js';

export type { Logger };

/** Runs a service, and then ends the process. The signal aborts when the process is asked to stop. */
export async function runService(
  name: string,
  serve: (log: Logger, signal: AbortSignal) => Promise<void>,
): Promise<never> {
  const options = {
    name,
    level: readMachineSetting('TRIALFARM_LOG_LEVEL'),
    timestamp: pino.stdTimeFunctions.isoTime,
  };
  const log = pino(
    options,
    pino.destination({ sync: true }).on('error', () => undefined),
  );
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, () => stopping.abort());
  shrinkWhenIdle();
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
  const { TRIALFARM_HEALTH_PORT: port, TRIALFARM_LISTEN: host } = readSettings(machineSettings);
  if (port) createServer((_, response) => response.end('ok\n')).listen(Number(port), host || LOOPBACK);
}

/** Repeats a step that needs another service until it works, so that services can start in any order. It outlasts every kind of error. */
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
