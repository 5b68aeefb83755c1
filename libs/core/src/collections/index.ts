/** The map's value for the key, made on first use. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** As d3's `group`, for keys that are equal only if identical. It is several times as fast. */
export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const alike = groups.get(key);
    if (alike) alike.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Unlike d3's `sum`, it does not pass over a NaN, which would turn a fault into a plausible number. */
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

/** As it is stored, for people to read too. */
export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
