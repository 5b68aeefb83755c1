export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The map's value for the key, made on first use. */
export function entryOf<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export function sumOf<Item>(items: Item[], valueOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + valueOf(item), 0);
}

export function meanOf<Item>(items: Item[], valueOf: (item: Item) => number): number {
  return items.length === 0 ? 0 : sumOf(items, valueOf) / items.length;
}

/** Null unless every item has a value: a partial sum would read as a total. */
export function totalOf<Item>(
  items: Item[],
  valueOf: (item: Item) => number | boolean | null,
): number | null {
  let total = items.length === 0 ? null : 0;
  for (const item of items) {
    const value = valueOf(item);
    if (value === null) return null;
    total = (total ?? 0) + Number(value);
  }
  return total;
}

export function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

/** As it is stored, for people to read too. */
export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
