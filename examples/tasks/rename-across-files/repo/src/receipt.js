import { calc } from './order.js';

export function receipt(items) {
  return `Total: ${(calc(items) / 100).toFixed(2)}`;
}
