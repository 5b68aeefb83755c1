export function percent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`;
}

/** Such as +12.5 for a difference of 0.125. */
export function points(difference: number): string {
  const rounded = Number((100 * difference).toFixed(1));
  return `${rounded > 0 ? '+' : ''}${rounded}`;
}
