import { setImmediate as yieldThread } from 'node:timers/promises';

const ITEMS_IN_A_TURN = 50;

/** GraphQL writes a list out in one go, which for thousands of items would hold the API's thread for seconds. */
export function inTurns<Item>(items: Item[]): Promise<Item>[] {
  let turn = Promise.resolve();
  return items.map((item, index) => {
    if (index > 0 && index % ITEMS_IN_A_TURN === 0) turn = turn.then(() => yieldThread());
    return turn.then(() => item);
  });
}
