import { expect, test } from 'vitest';
import { Overlap } from '../../../src/attempts/overlap/overlap.js';

const never = new AbortController().signal;
const MEMORY = { kind: 'guard', cause: 'memory pressure is critical', isOfMemory: true };
const BROKEN = { whole: false, error: null, closedBy: 'engine', engineFault: true, firstTokenMs: null };
const HUNG = { ...BROKEN, closedBy: 'agent', engineFault: false };
const ANSWERED = { whole: true, error: null, closedBy: null, engineFault: false, firstTokenMs: null };

function seatThree() {
  const overlap = new Overlap(3, { info: () => undefined });
  const stops = [0, 1, 2].map(() => new AbortController());
  const seats = stops.map((stop) => overlap.seat(stop));
  return {
    overlap,
    seats,
    stops,
    listBlamed: () => seats.filter((seat) => !seat.isBystander).map(({ index }) => index),
  };
}

async function exchange(seat, outcome) {
  const turn = await seat.takeTurn(never);
  seat.noteExchange(outcome, { timings: null });
  turn.release();
}

test('a crash is laid to the request that met it first, though the next has the turn by then', async () => {
  const { seats, stops, listBlamed } = seatThree();
  await exchange(seats[0], BROKEN);
  await exchange(seats[0], ANSWERED);
  await exchange(seats[1], BROKEN);
  await exchange(seats[2], BROKEN);
  await seats[0].takeTurn(never);
  seats[0].reportDeath('it died');
  expect(listBlamed()).toEqual([1]);
  expect(stops.map(({ signal }) => signal.reason)).toEqual(Array(3).fill('engine-died'));
});

test('a hang is laid to the first request that got no token, whoever finds it out', async () => {
  const { seats, listBlamed } = seatThree();
  await exchange(seats[2], HUNG);
  await exchange(seats[0], HUNG);
  seats[0].reportFailure('it hung');
  expect(listBlamed()).toEqual([2]);
});

test('an engine that dies with no request in flight costs nobody a try, and each retry runs alone', async () => {
  const { overlap, seats, listBlamed } = seatThree();
  await exchange(seats[0], ANSWERED);
  seats[1].reportDeath('it was killed');
  overlap.noteEnd('trial', seats[1], 'INTERRUPTED', null);
  expect([listBlamed(), overlap.mustRunAlone('trial'), overlap.mustRunAlone('other')]).toEqual([
    [],
    true,
    false,
  ]);
});

test.each([
  [MEMORY, [100, 900, 200], [1], 3],
  [MEMORY, [400, 500, 400], [], 2],
  [{ kind: 'guard', cause: 'the disk is full' }, [100, 900, 200], [], 3],
])('a guard stop (%j) of attempts that hold %j is laid to %j', (stop, sizes, blamed, limit) => {
  const { overlap, seats, listBlamed } = seatThree();
  for (const seat of seats) seat.memoryBytes = sizes[seat.index];
  seats[0].reportMachineStop(stop);
  overlap.noteEnd('trial', seats[0], 'INTERRUPTED', null);
  expect([listBlamed(), overlap.limit]).toEqual([blamed, limit]);
});

test('an attempt that is alone answers for a guard stop, and takes the cache that came free', () => {
  const { overlap, seats } = seatThree();
  seats[1].leave();
  const next = overlap.seat(new AbortController());
  for (const seat of [seats[0], seats[2]]) seat.leave();
  next.reportMachineStop(MEMORY);
  expect([next.index, next.isBystander]).toEqual([1, false]);
});

test('one attempt runs alone when busy tools have left no reply to compare with', () => {
  const { overlap, seats } = seatThree();
  const record = { wallMs: 1000, contendedMs: 0, slowDecodeMs: 0, heldBackMs: 0, uncomparedDecodeMs: 600 };
  overlap.noteEnd('trial', seats[0], 'EXITED', record);
  expect(overlap.limit).toBe(1);
  for (const seat of seats) seat.leave();
  overlap.noteEnd('trial', overlap.seat(new AbortController()), 'EXITED', {
    ...record,
    uncomparedDecodeMs: 0,
  });
  overlap.noteEnd('trial', seats[1], 'EXITED', record);
  expect(overlap.limit).toBe(3);
});
