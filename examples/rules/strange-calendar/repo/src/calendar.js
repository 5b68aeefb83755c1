export function daysBetween(from, to) {
  throw new Error(`Cannot count from ${from} to ${to} yet`);
}
