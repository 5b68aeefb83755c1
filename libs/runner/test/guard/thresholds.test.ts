import { expect, test } from 'vitest';
import { Judge, suspensionStop, swapStop } from '../../src/guard/thresholds.js';
import { specWith, telemetry } from './samples.js';

const MIB = 1024 ** 2;

function judging(keys) {
  const judge = new Judge(specWith(keys), '/state');
  const see = (ticks, changes = {}, faults = []) =>
    Array.from({ length: ticks }, () => judge.observe({ telemetry: telemetry(changes), faults })).at(-1);
  return { judge, see };
}

test('work goes on at warning level', () => {
  const { judge, see } = judging();
  expect([see(100, { pressure: 'warning' }), judge.hold]).toEqual([null, null]);
});

test('critical pressure holds new work at once, and stops attempts when it lasts', () => {
  const { judge, see } = judging();
  const critical = { pressure: 'critical', memoryAvailableBytes: 90 * MIB };
  expect([see(2, critical), see(1), see(2, critical)]).toEqual([null, null, null]);
  expect(judge.hold.kind).toBe('unsettled');
  expect(see(1, critical)).toEqual({
    kind: 'guard',
    cause: 'memory pressure is critical, with 90 MiB available',
    isOfMemory: true,
  });
  see(29, { pressure: 'warning' });
  expect(judge.hold.reason).toMatch(/^waiting for the machine to settle/);
  see(1, { pressure: 'warning' });
  expect(judge.hold).toBeNull();
});

test('after a stop the machine has not settled while swap still grows', () => {
  const { judge, see } = judging({ settle: '2s' });
  see(1);
  judge.noteStop({ kind: 'guard', cause: 'swap grew' });
  for (let tick = 1; tick <= 10; tick++) see(1, { swapUsedBytes: tick * 100 * MIB });
  see(1, { swapUsedBytes: 1000 * MIB });
  expect(judge.hold.reason).toContain('swap grew');
  see(1, { swapUsedBytes: 1000 * MIB });
  expect(judge.hold).toBeNull();
});

test('a suspension holds nothing', () => {
  const { judge } = judging();
  judge.noteStop({ kind: 'suspended', cause: 'asleep' });
  expect(judge.hold).toBeNull();
});

test('a low disk holds new work only while it is low, and only a full one stops attempts', () => {
  const { judge, see } = judging({ minFreeDisk: '500GiB' });
  expect(see(5)).toBeNull();
  expect(judge.hold).toEqual({
    kind: 'disk',
    reason: 'the disk of /state has 100.0 GiB free, less than guard.minFreeDisk (500.0 GiB)',
  });
  see(1, { freeDiskBytes: 1024 ** 4 });
  expect(judge.hold).toBeNull();
  expect(see(1, { freeDiskBytes: 10 * MIB }).cause).toBe('the disk of /state is full, with 10 MiB free');
});

test('telemetry that stops is a stop, and telemetry that was never there is not', () => {
  const { judge, see } = judging();
  const fault = { source: 'nvidia-smi', problem: 'it does not answer', gpuLost: false };
  expect(see(99, { pressure: null, freeDiskBytes: null }, [{ ...fault, silentTicks: null }])).toBeNull();
  expect([see(1, {}, [{ ...fault, silentTicks: 29 }]), judge.hold]).toEqual([null, null]);
  expect(see(1, {}, [{ ...fault, silentTicks: 30 }]).cause).toBe(
    'telemetry from nvidia-smi stopped: it does not answer',
  );
  expect(see(1, {}, [{ ...fault, silentTicks: 0, gpuLost: true }]).kind).toBe('gpu-lost');
  expect(judge.hold.kind).toBe('unsettled');
});

test('swap may grow up to its limit', () => {
  const spec = specWith({ maxSwapGrowth: '512MiB' });
  expect([swapStop(null, spec), swapStop(512 * MIB, spec)]).toEqual([null, null]);
  expect(swapStop(600 * MIB, spec).cause).toBe(
    'swap grew by 600 MiB, more than guard.maxSwapGrowth (512 MiB)',
  );
});

test.each([
  [5000, 2000],
  [60_000, 6000],
  [3_600_000, 10_000],
])('under a wall limit of %d ms, a gap past %d ms is a suspension', (wallMs, gapMs) => {
  expect(suspensionStop(gapMs, wallMs)).toBeNull();
  expect(suspensionStop(gapMs + 1, wallMs).kind).toBe('suspended');
});
