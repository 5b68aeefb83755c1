import { calc } from './order.js';

export function calculateShipping(items) {
  return calc(items) >= 5000 ? 0 : 499;
}
