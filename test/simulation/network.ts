import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';

/** Of each message and each reply. */
const CHANCES = { delay: 0.08, 'lost request': 0.12, 'lost reply': 0.12, duplicate: 0.2 };
/** A wait of up to this long only shuffles the order of work, and counts as no fault. */
const JITTER_MS = 50;

/** What the simulation did on purpose. Any other error is the product's. */
export class Outage extends Error {
  constructor() {
    super('A simulated outage');
  }
}

/** Carries calls between the farm's processes, and decides by its seed what goes wrong. */
export class Network {
  /** How often each kind of fault has struck. */
  faults = {};
  isCalm = false;
  #generator;
  #downUntilMs = new Map();

  constructor(clock, seed) {
    this.clock = clock;
    this.#generator = xoroshiro128plus(seed);
    // The first numbers from neighbouring seeds are alike.
    this.#generator.unsafeJump();
  }

  between(least, most) {
    return unsafeUniformIntDistribution(least, most, this.#generator);
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  count(kind) {
    this.faults[kind] = (this.faults[kind] ?? 0) + 1;
  }

  strikes(kind, chance) {
    const strikes = !this.isCalm && this.between(0, 9999) < chance * 10_000;
    if (strikes) this.count(kind);
    return strikes;
  }

  /** A part is a process or a link. */
  cut(part, ms) {
    this.#downUntilMs.set(part, Math.max(this.#downUntilMs.get(part) ?? 0, this.clock.nowMs + ms));
  }

  mend(part) {
    this.#downUntilMs.delete(part);
  }

  isUp(...parts) {
    return parts.every((part) => (this.#downUntilMs.get(part) ?? 0) <= this.clock.nowMs);
  }

  /** A delay is long enough for much to overtake it. */
  drawDelayMs() {
    return this.strikes('delay', CHANCES.delay)
      ? this.between(JITTER_MS, this.pick([300, 300, 3000]))
      : this.pick([0, this.between(0, JITTER_MS)]);
  }

  /** The caller cannot tell a lost request from a lost reply. A copy of the request may arrive long afterwards. */
  async call(parts, work, { mayRepeat = true } = {}) {
    await this.#travel(parts, 'lost request');
    if (mayRepeat && this.strikes('duplicate', CHANCES.duplicate))
      void this.clock
        .sleep(this.between(0, 20_000))
        .then(() => this.isUp(...parts) && work())
        .catch(() => undefined);
    const [outcome] = await Promise.allSettled([work()]);
    await this.#travel(parts, 'lost reply');
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  async #travel(parts, loss) {
    await this.clock.sleep(this.isUp(...parts) ? this.drawDelayMs() : 0);
    if (!this.isUp(...parts) || this.strikes(loss, CHANCES[loss])) throw new Outage();
  }
}
