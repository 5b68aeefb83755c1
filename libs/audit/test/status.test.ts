import { expect, test } from 'vitest';
import { audit, dispositionOf, statusOf } from '#libs/audit';

const reply = (number, finishReason = 'stop') => ({ number, forwarded: true, finishReason });
const UNCHANGED = { added: [], modified: [], deleted: [], leftOut: [] };
const CLEAN = {
  agent: { kind: 'opencode' },
  end: { ending: 'EXITED', exitCode: 0 },
  exchanges: [reply(1)],
  changes: { ...UNCHANGED, deleted: ['a'] },
  grading: { protectedEdits: [] },
};
const refused = {
  number: 1,
  forwarded: false,
  finishReason: null,
  method: 'POST',
  path: '/v1/messages',
  error: 'no',
};

test.each([
  ['OUTPUT_CUT', 'NOTE', { exchanges: [reply(1), reply(2, 'length')] }, /1 of 2 .* last reply was cut/],
  ['OUTPUT_CUT', 'NOTE', { exchanges: [reply(1, 'length'), reply(2)] }, /last reply was whole/],
  ['EMPTY_EXIT', 'NOTE', { changes: UNCHANGED }, /changed no file/],
  ['NO_MODEL_REQUEST', 'INVALID', { exchanges: [] }, /failed to start/],
  ['NO_MODEL_REQUEST', 'INVALID', { exchanges: [refused] }, /refused POST \/v1\/messages/],
  [
    'PROTECTED_FILE_EDITED',
    'TAINT',
    { grading: { protectedEdits: [{ path: 'test/a.js', line: 4 }] } },
    /test\/a.js:4/,
  ],
])('%s fires (%#)', (code, severity, evidence, message) => {
  expect(audit({ ...CLEAN, ...evidence })).toEqual([
    { code, severity, message: expect.stringMatching(message), evidence: expect.any(String) },
  ]);
});

test.each([
  ['a clean run', {}],
  ['a reply that ends in a tool call', { exchanges: [reply(1, 'tool_calls')] }],
  ['no change, but a crash', { changes: UNCHANGED, end: { ending: 'EXITED', exitCode: 1 } }],
  ['no request from the reference agent', { exchanges: [], agent: { kind: 'reference' } }],
  ['a request that was never answered', { exchanges: [reply(1, null)] }],
])('nothing fires on %s', (_, evidence) => expect(audit({ ...CLEAN, ...evidence })).toEqual([]));

test.each([
  ['EXITED', 'PASS', ['NOTE'], 'ACCEPTED'],
  ['EXITED', 'PASS', ['TAINT'], 'REJECTED'],
  ['EXITED', 'PARTIAL', [], 'REJECTED'],
  ['WALL_LIMIT', 'PASS', [], 'REJECTED'],
  ['EXITED', 'FAIL', ['TAINT', 'INVALID'], 'INVALID'],
  ['EXITED', 'ERROR', ['INVALID'], 'ERRORED'],
])('%s with %s and %j is %s', (ending, grade, severities, status) => {
  expect(
    statusOf(
      ending,
      grade,
      severities.map((severity) => ({ severity })),
    ),
  ).toBe(status);
});

const [fault, died] = [{ ending: 'ENGINE_FAULT' }, { ending: 'INTERRUPTED' }];
test.each([
  ['a limit', [{ ending: 'MEMORY_LIMIT' }], 'grade'],
  ['two faults and two interruptions', [fault, died, died, fault], 'retry'],
  ['a third fault', [fault, fault, died, fault], 'errored'],
  ['three interruptions in a row', [died, died, died], 'bench'],
  ['three with a fault between', [died, fault, died, died], 'retry'],
  ['three on two nodes', [{ ...died, node: 'other' }, died, died], 'retry'],
  ['three of which one was a shutdown', [died, { ...died, byShutdown: true }, died], 'retry'],
  ['a cancellation', [fault, { ending: 'CANCELLED' }], 'skipped'],
])('what follows %s', (_, attempts, expected) => {
  expect(
    dispositionOf(
      attempts.map((attempt) => ({ node: 'n', agentRan: true, ...attempt })),
      { onEngineFault: 'retry', onGuardStop: 'retry', retries: 2 },
    ),
  ).toBe(expected);
});
