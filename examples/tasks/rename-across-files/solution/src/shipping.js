import { orderTotal } from './order.js';

export function calculateShipping(items) {
  return orderTotal(items) >= 5000 ? 0 : 499;
}
