import { expect, test } from 'vitest';
import { EngineShares } from '../src/nodes/engine-shares.js';

test("a node's share is that of its busiest engine in the last minute, and starts anew with the node", () => {
  const shares = new EngineShares();
  const after = (seconds, main) => {
    shares.note('n', { main: 1000 * main, small: 10 }, 1000 * seconds);
    return shares.shareOf('n');
  };
  expect([after(0, 50), after(2, 52), after(10, 56), after(60, 80), after(120, 80)]).toEqual([
    null,
    null,
    0.6,
    0.5,
    0,
  ]);
  expect([after(122, 1), after(132, 9)]).toEqual([null, 0.8]);
});
