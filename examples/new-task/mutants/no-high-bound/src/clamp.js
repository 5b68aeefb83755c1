export function clamp(value, low, high) {
  return Math.max(value, low);
}
