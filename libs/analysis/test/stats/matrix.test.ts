import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildMatrix, findTier, findTies, wilson, passAtK, passPowK } from '#libs/analysis/stats';
import { codes, MODEL, resultsOf, times, trials } from './support.js';

const TIERS = Object.entries({ fails: 0, reliable: 26, sometimes: 12 }).map(([name, numerator]) => ({
  name,
  atLeast: { numerator, denominator: 30 },
}));

function cells(rows, query = {}, keys = {}) {
  return buildMatrix(resultsOf(rows, keys), rows, { rows: ['model'], columns: [], ...query }).cells;
}
const cell = (...given) => cells(...given)[0];
const check = (name, tier, passed, visible = false) => ({ name, tier, passed, visible });

test.each([
  [28, 78.68, 98.15],
  [0, 0, 11.35],
  [15, 33.15, 66.85],
  [26, 70.32, 94.69],
  [30, 88.65, 100],
])("Wilson's interval for %i of 30 is scipy's", (passes, low, high) => {
  expect(wilson(passes, 30)).toEqual({
    low: expect.closeTo(low / 100, 4),
    high: expect.closeTo(high / 100, 4),
  });
});

test.each([
  [26, 4, 'reliable'],
  [25, 5, 'sometimes'],
  [25, 4, null],
  [12, 5, 'sometimes'],
  [0, 19, 'fails'],
  [0, 18, null],
])('%i accepted and %i rejected of 30 planned is the tier %s', (accepted, rejected, tier) => {
  expect(findTier({ planned: 30, accepted, rejected }, TIERS)).toBe(tier);
});

test("a matrix keeps the spec's order, and errors out of the rate but in the counts", () => {
  const rows = [...trials('a', 'AAAAAAAA RE'), ...trials('z', 'PPPP')];
  expect(cells(rows, {}, { models: { z: MODEL, a: MODEL } })).toMatchObject([
    { row: ['z'], rate: null, wilson: null, bootstrap: null, counts: { planned: 4 } },
    { row: ['a'], rate: 8 / 9, counts: { planned: 10, errored: 1 } },
  ]);
});

test('a trial stands under each of its tags, and a missing label is a level too', () => {
  const rows = [...trials('a', 'AAA RE'), ...trials('b', 'A')];
  const keys = {
    models: { b: { ...MODEL, labels: { size: 'big' } }, a: MODEL },
    task: (index) => ({ tags: index ? ['x'] : ['x', 'y'] }),
  };
  const shown = (query) =>
    cells(rows, query, keys).map(({ row, column, counts }) => `${row} ${column} ${counts.planned}`);
  const query = { rows: ['tag'], columns: ['size'] };
  expect(shown(query)).toEqual(['x big 1', 'x (none) 5', 'y big 1', 'y (none) 3']);
  expect(shown({ ...query, where: { task: ['t01'] } })).toEqual(['x (none) 2']);
  expect(() => shown({ rows: ['constructor'] })).toThrow(/not a factor/);
  expect(() => shown({ where: { size: ['bigg'] } })).toThrow(/the nearest is "big"/);
});

test('pass@k and pass^k are means over tasks, and null where a task has too few trials', () => {
  const four = cell(trials('a', 'AARR ARRR'));
  expect(passAtK(four.taskCounts, 2)).toBeCloseTo((5 / 6 + 1 / 2) / 2);
  expect(passPowK(four.taskCounts, 2)).toBeCloseTo(1 / 12);
  expect([passAtK(four.taskCounts, 5), passPowK(cell(trials('a', 'AA AE')).taskCounts, 2)]).toEqual([
    null,
    null,
  ]);
});

test('a cell counts failures in its cost, and gives no total that is partly unmeasured', () => {
  expect(
    cell(trials('a', 'AR AR', ({ status }) => ({ falseCompletion: status === 'REJECTED' }))),
  ).toMatchObject({
    acceptedPerHour: 30,
    promptTokensPerAccepted: 200,
    medianWallMs: 60_000,
    falseCompletions: 2,
    outcomes: [
      { ending: 'EXITED', grade: 'FAIL', trials: 2 },
      { ending: 'EXITED', grade: 'PASS', trials: 2 },
    ],
  });
  const partly = trials('a', 'A A', (_, task) => task && { wallMs: null, promptTokens: null });
  expect(cell(partly)).toMatchObject({ acceptedPerHour: null, promptTokensPerAccepted: null });
});

test("a cell's energy includes the failures, names what it covers, and is null unless all was measured", () => {
  const metered = (_, task) => ({ energyJoules: 100, energyScope: task ? 'PACKAGE' : 'BOARD' });
  expect(cell(trials('a', 'AR RR', metered))).toMatchObject({
    joulesPerAccepted: 400,
    energyScopes: ['BOARD', 'PACKAGE'],
  });
  expect(cell(trials('a', 'R R', metered)).joulesPerAccepted).toBeNull();
  expect(
    cell(trials('a', 'A R', (row, task) => task === 0 && metered(row, task))).joulesPerAccepted,
  ).toBeNull();
});

test('another measure counts checks or time, and never a tainted trial', () => {
  const checks = [
    check('seen', 'core', true, true),
    check('hidden', 'core', true),
    check('docs', 'detail', false),
  ];
  const rows = trials(
    'a',
    'R R A',
    (_, task) =>
      [
        { checks },
        { checks, findings: [{ code: 'ANSWER_KEY_SEEN', severity: 'TAINT' }] },
        { checks: checks.map((each) => ({ ...each, passed: true })), wallMs: 60_001 },
      ][task],
  );
  const accepted = (query) => cell(rows, query).counts.accepted;
  expect(['accepted', 'core', 'visible', 'check:docs'].map((measure) => accepted({ measure }))).toEqual([
    1, 2, 2, 1,
  ]);
  expect([accepted({ withinWallMs: 60_000 }), accepted({ withinWallMs: 60_001 })]).toEqual([0, 1]);
  expect(() => accepted({ measure: 'check:none' })).toThrow(/no trial has a check/);
});

const traits = (fingerprint, firstRequestBytes = 48_000) => ({ traits: { fingerprint, firstRequestBytes } });

test.each([
  ['SCRIPTED', { scripted: true }, {}],
  ['SHARED_ENGINE', { sharedEngine: true }, {}],
  ['OVERLAP_DISTURBED', { findings: [{ code: 'OVERLAP_SLOWED', severity: 'NOTE' }] }, {}],
  ['WARM_CACHE', { findings: [{ code: 'CACHE_CARRIED_OVER', severity: 'NOTE' }] }, {}],
  ['LARGER_CONTEXT', { findings: [{ code: 'CONTEXT_EXCEEDED', severity: 'NOTE' }] }, {}],
  ['SANDBOX_LIMITED', traits({ 'sandbox lacks': 'a write to /tmp' }), traits({})],
  ['RETRIED', { retried: true }, {}],
  ['MIXED_PROTOCOL', { rerun: true }, {}],
  ['PROTOCOL_DRIFT', traits({ power: 'battery' }), traits({ power: null })],
  ['PROTOCOL_DRIFT', traits({ power: 'mains' }, 80_000), traits({ power: 'mains' }, 48_100)],
])('a cell warns of %s, and not of a near miss', (code, firing, near) => {
  const withSecond = (second) =>
    trials('a', 'AR', ({ repetition }) => ({
      ...traits({ power: 'mains' }),
      ...(repetition === 2 && second),
    }));
  expect(codes(cell(withSecond(firing)))).toEqual([code]);
  expect(codes(cell(withSecond(near)))).toEqual([]);
});

test.each([
  ['weights', ['PROTOCOL_DRIFT']],
  ['engine build', ['PROTOCOL_DRIFT']],
  ['toolchain', []],
])('an arm whose tasks each ran once, and differ in %s, warns of %j', (respect, warned) => {
  const rows = trials('a', 'A R').map((row, index) => ({ ...row, ...traits({ [respect]: `v${index}` }) }));
  expect(codes(cell(rows))).toEqual(warned);
});

test('a cell warns of self-grading, and leaves few or equal tasks to its interval', () => {
  expect(codes(cell(trials('a', 'R A A')))).toEqual([]);
  expect(cell(trials('a', times(20, 'A')))).toMatchObject({
    warnings: [],
    interval: { low: expect.closeTo(0.83, 2) },
  });
  expect(codes(cell(trials('a', 'A'), {}, { task: () => ({ selfGraded: true }) }))).toContain('SELF_GRADED');
});

test('a cell names the tasks whose passes rest on unguarded checks alone', () => {
  const core = (guard) => ({ ...check(guard, 'core', true), guard });
  const checks = [
    [core('UNGUARDED')],
    [core('UNGUARDED'), core('GUARDED')],
    [core('UNGUARDED')],
    [core(null)],
  ];
  expect(cell(trials('a', 'AA A R A', (_, task) => ({ checks: checks[task] }))).warnings).toEqual([
    { code: 'UNGUARDED', message: expect.stringMatching(/^2 of the accepted .* Tasks: t00\.$/) },
  ]);
});

test('a retried trial is also counted as rejected', () => {
  const [{ message }] = cell(
    trials('a', 'AAAR', ({ repetition }) => ({ retried: repetition === 1 })),
  ).warnings;
  expect(message).toMatch(/1 of 4 .* the rate is 50%/);
});

test('cells on unlike hardware say so, unless hardware is a factor', () => {
  const rows = [...trials('a', 'A'), ...trials('b', 'A', { hardware: 'other' })];
  expect(cells(rows).map(codes)).toEqual(Array(2).fill(['MIXED_HARDWARE']));
  expect(cells(rows, { rows: ['hardware'] }).map(codes)).toEqual([[], []]);
});

test("the time horizon is statsmodels' logistic fit, and absent where success does not fall", () => {
  const keys = { task: (index) => ({ humanMinutes: 2 ** index }) };
  const { p50, p80 } = cell(trials('a', 'AAAA AAAA AAAR AAAR AARR ARRR ARRR RRRR'), {}, keys).horizon;
  expect([p50.minutes, p80.minutes]).toEqual([expect.closeTo(16.26, 1), expect.closeTo(5.89, 1)]);
  expect([p50.low < p50.minutes, p50.high > p50.minutes, p50.extrapolated]).toEqual([true, true, false]);
  expect(cell(trials('a', 'R R A A'), {}, keys).horizon).toBeNull();
  expect(cell(trials('a', 'A A R R')).horizon).toBeNull();
});

test('where short tasks all pass and long ones all fail, the horizon may lie well outside the gap between them', () => {
  const keys = { task: (index) => ({ humanMinutes: 2 ** index }) };
  const { p50 } = cell(trials('a', 'A A A A R R R R'), {}, keys).horizon;
  expect([p50.minutes > 8, p50.minutes < 16, p50.low < 4, p50.high > 32]).toEqual([true, true, true, true]);
});

test('two arms with one score are tied, and the tags show where they differ', () => {
  const rows = [...trials('a', 'AAA AAA AAA ARR AAR ARR'), ...trials('b', 'AAR ARR AAR AAA AAA AAR')];
  const results = resultsOf(rows, { task: (index) => ({ tags: [index < 3 ? 'ordinary' : 'strange'] }) });
  expect(findTies(results, rows)).toMatchObject([
    {
      difference: 0,
      tags: [
        { name: 'ordinary', first: 9, second: 5 },
        { name: 'strange', first: 4, second: 8 },
      ],
    },
  ]);
  const twoTasks = [...trials('a', 'R R'), ...trials('b', 'A A')];
  expect(findTies(resultsOf(twoTasks), twoTasks)).toHaveLength(1);
  const apart = [...trials('a', 'RRR RRR RRA RRR'), ...trials('b', 'AAA AAA AAA AAR')];
  expect(findTies(resultsOf(apart), apart)).toEqual([]);
});

test('the order of the rows never changes a matrix', () => {
  const rows = [...trials('a', 'AR RE AA'), ...trials('b', 'RR AI PA')];
  const figures = (given) =>
    cells(given).map(({ row, counts, bootstrap, outcomes, warnings }) => [
      row,
      counts,
      bootstrap,
      outcomes,
      warnings,
    ]);
  const shuffles = fc.shuffledSubarray(rows, { minLength: rows.length });
  fc.assert(
    fc.property(shuffles, (shuffled) => void expect(figures(shuffled)).toEqual(figures(rows))),
    { seed: 1, numRuns: 20 },
  );
});
