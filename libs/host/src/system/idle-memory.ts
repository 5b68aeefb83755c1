// V8 keeps the heap that a busy stretch has grown, for as long as anything at all goes on. An idle service still hears
// its nodes every few seconds.

import { performance } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';

const LOOK_EVERY_MS = 20_000;
const IDLE_BELOW_UTILISATION = 0.05;
/** A collection holds the thread for a moment, so it must be worth that. */
const WORTH_BYTES = 24 * 1024 ** 2;
const AT_MOST_EVERY_MS = 5 * 60_000;

/** The inspector's collection is the only one that also shrinks the heap, in every version of Node.js. It opens no port. */
async function shrinkHeap(): Promise<void> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage').finally(() => session.disconnect());
}

/** Gives memory back to the machine when the process has become idle. A busy one is left alone. */
export function shrinkWhenIdle(): void {
  let since = performance.eventLoopUtilization();
  let shrunk = { bytes: 0, atMs: -Infinity };
  const look = async (): Promise<void> => {
    const isIdle = performance.eventLoopUtilization(since).utilization < IDLE_BELOW_UTILISATION;
    since = performance.eventLoopUtilization();
    const hasGrown = getHeapStatistics().total_physical_size - shrunk.bytes > WORTH_BYTES;
    if (!isIdle || !hasGrown || performance.now() - shrunk.atMs < AT_MOST_EVERY_MS) return;
    await shrinkHeap();
    shrunk = { bytes: getHeapStatistics().total_physical_size, atMs: performance.now() };
  };
  setInterval(() => void look().catch(() => undefined), LOOK_EVERY_MS).unref();
}
