import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until the probe gives something truthy, and returns that. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs: number = 150_000,
  everyMs: number = 150,
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  let lastError: unknown;
  while (performance.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
    await sleep(everyMs);
  }
  throw new Error(`Gave up waiting until ${what}`, { cause: lastError });
}
