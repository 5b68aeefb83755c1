export function pageCount(itemCount, pageSize) {
  return Math.floor(itemCount / pageSize);
}

/** Pages are numbered from 1. */
export function page(items, number, pageSize) {
  if (number < 1 || number > pageCount(items.length, pageSize)) return [];
  return items.slice((number - 1) * pageSize, number * pageSize);
}
