import { expect, test } from 'vitest';
import { bootId } from '#libs/host/system';
import { decideEnding } from '../../src/attempts/ending.js';
import { gpuLossIn } from '../../src/attempts/engine-health.js';
import { recoverEnd } from '../../src/attempts/recover.js';
import { SpoolEntry } from '../../src/attempts/spool.js';
import { folderWith } from '../../../../test/support/files.js';

const fine = { forwarded: true, engineFault: false };
const failed = { forwarded: true, engineFault: true, status: 500, error: 'lost' };

test.each([
  ['a fault that the agent recovered from', null, [failed, fine], 'EXITED'],
  ['a failed last request', null, [fine, failed], 'ENGINE_FAULT'],
  ['a failed last request and then a limit', 'wall', [failed], 'ENGINE_FAULT'],
  [
    'a failed request and then one that the gateway refused',
    'turns',
    [failed, { forwarded: false }],
    'ENGINE_FAULT',
  ],
  ['a run of faults, cut off in the next request', 'faults', [failed, fine], 'ENGINE_FAULT'],
  ['a cancellation during a fault', 'cancel', [failed], 'CANCELLED'],
])('%s', (_, stoppedBy, exchanges, ending) => {
  expect(decideEnding({ stoppedBy, exchanges, engineFailure: null, limits: {} }).ending).toBe(ending);
});

test.each([
  ['suspended', 'wall', 'INTERRUPTED'],
  ['disk-full', null, 'INTERRUPTED'],
  ['gpu-lost', 'machine', 'ENGINE_FAULT'],
  ['guard', 'machine', 'GUARD_STOP'],
])('a machine that is %s, with a stop by %s, gives %s', (kind, stoppedBy, ending) => {
  const machine = { kind, cause: 'why' };
  expect(
    decideEnding({ stoppedBy, exchanges: [fine], engineFailure: null, machine, limits: {} }),
  ).toMatchObject({
    ending,
    cause: 'why',
  });
});

test('a lost GPU counts in an error, and in the log only beside a request that failed', () => {
  const log = 'vk::Queue::submit: ErrorDeviceLost';
  const answered = { ...fine, closedBy: null };
  expect(gpuLossIn([{ ...failed, closedBy: null, error: 'Invalid input batch.' }, answered], '')).toContain(
    'lost its GPU',
  );
  expect(gpuLossIn([{ ...failed, closedBy: null }], log)).toContain('lost its GPU');
  expect(gpuLossIn([answered], log)).toBeNull();
});

test('an ended attempt whose workspace was not yet synced survives a crash, but not a reboot', async () => {
  const entry = new SpoolEntry(folderWith());
  const state = { stage: 'ended', end: { ending: 'EXITED' }, bootId: bootId() };
  expect((await recoverEnd({}, entry, state)).ending).toBe('EXITED');
  expect((await recoverEnd({}, entry, { ...state, bootId: 'earlier' })).ending).toBe('INTERRUPTED');
  expect((await recoverEnd({}, entry, { ...state, stage: 'captured', bootId: 'earlier' })).ending).toBe(
    'EXITED',
  );
});
