import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until the probe gives something truthy, and returns that. */
export async function until(what, probe, timeoutMs = 150_000) {
  const deadline = performance.now() + timeoutMs;
  let lastError;
  while (performance.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
    await sleep(150);
  }
  throw new Error(`Gave up waiting until ${what}`, { cause: lastError });
}
