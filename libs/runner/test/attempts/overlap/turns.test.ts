import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Taker, Turns } from '../../../src/attempts/overlap/turns.js';

const never = new AbortController().signal;
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
let turns, a, b, c;

beforeEach(() => {
  vi.useFakeTimers();
  turns = new Turns();
  a = new Taker();
  b = new Taker();
  c = new Taker();
});
afterEach(() => vi.useRealTimers());

/** `turn` is set once the request may go ahead. */
function ask(taker, signal = never) {
  const request = { turn: null };
  void turns.take(taker, signal).then((turn) => (request.turn = turn));
  return request;
}

test('attempts get the engine in the order in which they asked, and a clock stops for just that wait', async () => {
  const [first, second, third] = [a, b, c].map((taker) => ask(taker));
  await pass(100);
  expect([second.turn, third.turn]).toEqual([null, null]);
  first.turn.release();
  const again = ask(a);
  await pass(50);
  second.turn.release();
  await pass(25);
  expect(again.turn).toBeNull();
  third.turn.release();
  await pass(1000);
  expect([first, second, third, again].map(({ turn }) => [turn.queuedMs, turn.afterOthers])).toEqual([
    [0, false],
    [100, true],
    [150, true],
    [75, true],
  ]);
  expect([a, b, c].map(({ queued }) => queued.ms)).toEqual([75, 100, 150]);
});

test('parallel requests go to the engine together, and their waits count once', async () => {
  const other = ask(b);
  const early = ask(a);
  await pass(100);
  const late = ask(a);
  await pass(100);
  other.turn.release();
  ask(b);
  await pass(60_000);
  const joining = ask(a);
  await pass(0);
  expect([early, late, joining].map(({ turn }) => turn.queuedMs)).toEqual([200, 100, 0]);
  expect(a.queued.ms).toBe(200);
});

test('an attempt that always has a request in flight cannot keep the engine', async () => {
  let next = ask(a);
  const other = ask(b);
  await pass(0);
  for (let step = 0; step < 20 && next.turn; step++) {
    await pass(1000);
    const inFlight = next;
    next = ask(a);
    await pass(100);
    inFlight.turn.release();
  }
  await pass(300);
  expect(other.turn.queuedMs).toBe(5500);
  expect([a.heldBack.ms, a.queued.ms]).toEqual([100, 300]);
  other.turn.release();
  await pass(0);
  expect(next.turn.queuedMs).toBe(300);
});

test('a request that is given up leaves the line, and one whose attempt has left holds nothing', async () => {
  const first = ask(a);
  const giveUp = new AbortController();
  const second = ask(b, giveUp.signal);
  const third = ask(c);
  await pass(100);
  giveUp.abort();
  await pass(100);
  second.turn.release();
  expect([second.turn.queuedMs, b.queued.ms, turns.holder]).toEqual([100, 100, a]);
  turns.leave(a);
  await pass(0);
  first.turn.release();
  expect(turns.holder).toBe(c);
  third.turn.release();
  expect(turns.holder).toBeNull();
});
