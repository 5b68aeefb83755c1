import { orderTotal } from './order.js';

export function receipt(items) {
  return `Total: ${(orderTotal(items) / 100).toFixed(2)}`;
}
