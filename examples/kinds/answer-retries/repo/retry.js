import { setTimeout as sleep } from 'node:timers/promises';

export async function retry(step, { tries = 3, firstWaitMs = 100, longestWaitMs = 800 } = {}) {
  for (let tried = 1; ; tried++) {
    try {
      return await step();
    } catch (error) {
      if (tried === tries) throw error;
      await sleep(Math.min(firstWaitMs * 2 ** (tried - 1), longestWaitMs));
    }
  }
}
