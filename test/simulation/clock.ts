import { setImmediate } from 'node:timers/promises';
import { bisector } from 'd3-array';

const byTime = bisector(({ atMs }) => atMs);

/** Simulated time. One thing happens at a time, and time stands still while Postgres works, so a seed gives one history. */
export class Clock {
  nowMs = 0;
  #timers = [];
  #conditions = new Set();
  #holds = 0;
  #onFree = () => undefined;

  sleep(ms) {
    const atMs = this.nowMs + ms;
    return new Promise((fire) => this.#timers.splice(byTime.right(this.#timers, atMs), 0, { atMs, fire }));
  }

  /** Gives false if it does not hold within the time. */
  until(holds, atMostMs = Infinity) {
    return new Promise((settle) => {
      const condition = { holds, settle };
      this.#conditions.add(condition);
      if (atMostMs < Infinity)
        void this.sleep(atMostMs).then(() => this.#conditions.delete(condition) && settle(false));
    });
  }

  /** For work that waits for something real. */
  async hold(work) {
    this.#holds++;
    try {
      return await work();
    } finally {
      this.#release();
    }
  }

  /** Lets other things happen in the midst of held work. */
  async interrupt(ms) {
    this.#release();
    await this.sleep(ms);
    this.#holds++;
  }

  /** Runs all that can happen now, and then the next timer. `onTime` hears of the new time first. */
  async advance(onTime) {
    for (let isSettled = false; !isSettled;) {
      await setImmediate();
      if (this.#holds > 0) {
        await new Promise((resolve) => (this.#onFree = resolve));
        continue;
      }
      const met = [...this.#conditions].find(({ holds }) => holds());
      this.#conditions.delete(met);
      met?.settle(true);
      isSettled = !met;
    }
    const { atMs, fire } = this.#timers.shift();
    this.nowMs = atMs;
    onTime();
    fire();
  }

  #release() {
    if (--this.#holds === 0) this.#onFree();
  }
}
