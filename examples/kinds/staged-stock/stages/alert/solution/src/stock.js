import { MINIMUMS } from './minimums.js';

export class Stock {
  #counts = new Map();

  add(item, count) {
    this.#counts.set(item.toLowerCase(), this.available(item) + count);
  }

  available(item) {
    return this.#counts.get(item.toLowerCase()) ?? 0;
  }

  reserve(item, count) {
    if (this.available(item) < count) return false;
    this.add(item, -count);
    return true;
  }

  lacking() {
    return Object.keys(MINIMUMS).filter((item) => this.available(item) < MINIMUMS[item]);
  }
}
