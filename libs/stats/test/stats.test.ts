import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildMatrix, tierOf, wilson } from '#libs/stats';

const TIERS = [
  ['fails', 0],
  ['reliable', 26],
  ['sometimes', 12],
].map(([name, numerator]) => ({ name, atLeast: { numerator, denominator: 30 } }));
const SPEC = {
  models: { z: { labels: { size: 'big' }, perNode: {} }, a: { labels: {}, perNode: {} } },
  agents: { agent: {} },
  variants: { default: { labels: {} } },
  tasks: [
    { name: 't', tags: ['x', 'y'] },
    { name: 'u', tags: ['x'] },
  ],
  tiers: [],
};
const group = (model, task, status, trials, more) => ({
  model,
  agent: 'agent',
  variant: 'default',
  task,
  node: 'n',
  hardware: 'h',
  scripted: false,
  status,
  trials,
  ...more,
});
const GROUPS = [
  group('a', 't', 'ACCEPTED', 8),
  group('a', 'u', 'REJECTED', 1),
  group('a', 'u', 'ERRORED', 1),
  group('z', 't', 'PENDING', 4, { hardware: null }),
];

test('the Wilson interval has the published value, and stays within 0 and 1', () => {
  expect(wilson(28, 30)).toEqual({ low: expect.closeTo(0.7868, 4), high: expect.closeTo(0.9815, 4) });
  expect([wilson(0, 7).low, wilson(7, 7).high, wilson(0, 0)]).toEqual([0, 1, null]);
});

test.each([
  [26, 4, 'reliable'],
  [25, 5, 'sometimes'],
  [25, 4, null],
  [12, 5, 'sometimes'],
  [0, 19, 'fails'],
  [0, 18, null],
])('%i accepted and %i rejected of 30 planned is the tier %s', (accepted, rejected, tier) => {
  expect(tierOf({ planned: 30, accepted, rejected }, TIERS)).toBe(tier);
});

test("a matrix keeps the spec's order, and errors out of the rate but in the counts", () => {
  expect(buildMatrix(SPEC, GROUPS, ['model'], []).cells).toMatchObject([
    { row: ['z'], rate: null, wilson: null, counts: { planned: 4 } },
    { row: ['a'], rate: 8 / 9, counts: { planned: 10, errored: 1 }, warnings: [] },
  ]);
});

test('a trial stands under each of its tags, and a missing label is a level too', () => {
  const { cells } = buildMatrix(SPEC, GROUPS, ['tag'], ['size']);
  expect(cells.map(({ row, column, counts }) => `${row} ${column} ${counts.planned}`)).toEqual([
    'x big 4',
    'x (none) 10',
    'y big 4',
    'y (none) 8',
  ]);
  expect(() => buildMatrix(SPEC, GROUPS, ['constructor'], [])).toThrow(/not a factor/);
});

test('cells that ran on unlike hardware, or on a scripted model, say so', () => {
  const groups = [
    group('a', 't', 'ACCEPTED', 1),
    group('z', 't', 'ACCEPTED', 1, { hardware: 'other', scripted: true }),
  ];
  const codes = (rows) =>
    buildMatrix(SPEC, groups, rows, []).cells.map(({ warnings }) => warnings.map(({ code }) => code));
  expect(codes(['model'])).toEqual([['SCRIPTED', 'MIXED_HARDWARE'], ['MIXED_HARDWARE']]);
  expect(codes(['hardware'])).toEqual([[], ['SCRIPTED']]);
});

test('the order of the rows never changes a matrix', () => {
  const matrix = (groups) => buildMatrix(SPEC, groups, ['task', 'hardware'], ['model']);
  fc.assert(
    fc.property(
      fc.shuffledSubarray(GROUPS, { minLength: 4 }),
      (groups) => void expect(matrix(groups)).toEqual(matrix(GROUPS)),
    ),
    { seed: 1 },
  );
});
