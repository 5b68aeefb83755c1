/** A bare generator would see that its subscriber has left only when it next had something to give. */
export function untilUnsubscribed<Item>(
  follow: (unsubscribed: AbortSignal) => AsyncGenerator<Item, void>,
): AsyncIterableIterator<Item> {
  const leaving = new AbortController();
  const items = follow(leaving.signal);
  return {
    next: () => items.next(),
    return(): Promise<IteratorResult<Item>> {
      leaving.abort();
      return items.return();
    },
    [Symbol.asyncIterator](): AsyncIterableIterator<Item> {
      return this;
    },
  };
}
