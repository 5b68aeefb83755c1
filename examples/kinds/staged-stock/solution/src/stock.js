export class Stock {
  #counts = new Map();

  add(item, count) {
    this.#counts.set(item.toLowerCase(), this.available(item) + count);
  }

  available(item) {
    return this.#counts.get(item.toLowerCase()) ?? 0;
  }
}
