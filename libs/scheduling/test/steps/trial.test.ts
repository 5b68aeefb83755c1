import { expect, test } from 'vitest';
import { decideExclusion, decideTrialStep } from '#libs/scheduling/steps';
import { experiment } from './support.js';

const ended = (ending, more) => ({
  end: { ending, cause: 'Why.', byShutdown: false, wallMs: 1 },
  delivery: { lost: false },
  ...more,
});

/** The last attempt is the current one. */
function decide(given, { task, ...more } = {}) {
  const attempts = given.map((attempt, index) => ({
    id: `a${index + 1}`,
    number: index + 1,
    node: 'n',
    end: null,
    delivery: null,
    ...attempt,
  }));
  return decideTrialStep({
    experiment: experiment(more),
    arm: { model: 'a', agent: 'agent', variant: 'default' },
    task: { kind: 'code', inImage: false, ...task },
    node: 'n',
    attemptId: attempts.at(-1)?.id ?? null,
    attempts,
  });
}

test('an attempt is started, run, uploaded and graded', () => {
  expect(decide([])).toEqual({ kind: 'start-attempt', number: 1, afterFault: false });
  expect(decide([{}]).step).toMatchObject({ kind: 'run', attemptId: 'a1', node: 'n' });
  expect(decide([ended('EXITED', { delivery: null })]).step).toMatchObject({ kind: 'upload' });
  expect(decide([ended('EXITED')]).step).toEqual({
    kind: 'grade',
    attemptId: 'a1',
    node: 'n',
    inImage: false,
  });
});

test.each([
  [{ state: 'PAUSED' }, 'requeue'],
  [{ state: 'CANCELLED' }, 'requeue'],
  [{ exclusions: [{ model: 'a', node: 'n' }] }, 'requeue'],
  [
    {
      exclusions: [
        { model: 'a', node: 'other' },
        { model: 'b', node: 'n' },
      ],
    },
    'start-attempt',
  ],
])('with %j, a trial without an attempt gets: %s', (more, kind) => {
  expect(decide([], more).kind).toBe(kind);
});

test('work that has ended is still graded after a cancellation', () => {
  expect(decide([ended('EXITED')], { state: 'CANCELLED' }).step.kind).toBe('grade');
  expect(decide([ended('CANCELLED')], { state: 'CANCELLED' })).toEqual({
    kind: 'close',
    verdict: { status: 'SKIPPED' },
  });
});

test('faults are retried until the retries are used up, and a superseded attempt uses none', () => {
  const fault = ended('ENGINE_FAULT');
  expect(decide([fault])).toEqual({ kind: 'start-attempt', number: 2, afterFault: true });
  expect(decide([{ ...fault, isSuperseded: true }, fault, fault]).kind).toBe('start-attempt');
  expect(decide([fault, fault, fault])).toMatchObject({
    kind: 'give-up',
    verdict: { status: 'ERRORED', attemptId: 'a3', reason: 'Faults ended 3 attempts. Why.' },
  });
  expect([decideExclusion(2, 'Why.'), decideExclusion(3, 'Why.')]).toEqual([
    null,
    '3 trials in a row used up their retries. Why.',
  ]);
});

test('lost evidence counts as an interruption, and three in a row exclude the model', () => {
  const lost = ended('EXITED', { delivery: { lost: true } });
  expect(decide([lost])).toEqual({ kind: 'start-attempt', number: 2, afterFault: false });
  expect(decide([lost, lost, lost])).toEqual({
    kind: 'requeue',
    exclusionReason: expect.stringContaining('3 attempts in a row'),
  });
});

test("the task's format says who grades, and where", () => {
  const done = [ended('EXITED')];
  expect(decide(done, { task: { inImage: true } }).step.inImage).toBe(true);
  expect(decide(done, { task: { kind: 'harbor', inImage: true } }).step.inImage).toBe(true);
  expect(decide(done, { task: { kind: 'swe-bench' } })).toEqual({ kind: 'await-evaluation' });
  expect(decide([ended('EXITED', { isEvaluated: true })], { task: { kind: 'swe-bench' } }).step.kind).toBe(
    'grade',
  );
  expect(decide(done, { task: { kind: 'swe-bench' }, reviewOf: 'y' }).step.kind).toBe('judge-review');
});
