import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyMeasure, compare, findTies, holm, newcombe, signFlipP } from '#libs/analysis/stats';
import { codes, compared, MODEL, resultsOf, sideOf, trials } from './support.js';

const near = (low, high, digits = 6) => ({
  low: expect.closeTo(low, digits),
  high: expect.closeTo(high, digits),
});
const word = (successes) => 'A'.repeat(successes).padEnd(5, 'R');
const arms = (a, b, more = {}) => [...trials('a', a), ...trials('b', b, more)];

test("a comparison has scipy's t interval and sign-flip p-value", () => {
  const comparison = compared(
    arms(Array(8).fill(word(2)).join(' '), [4, 3, 2, 1, 5, 3, 2, 4].map(word).join(' ')),
  );
  expect(comparison).toMatchObject({
    difference: 0.2,
    pValue: 0.125,
    wins: 5,
    losses: 1,
    ties: 2,
    newcombe: null,
  });
  expect(comparison.t).toEqual(near(-0.018921666, 0.418921666));
  expect(comparison.bootstrap).toEqual(near(0.025, 0.375, 1));
});

test("Newcombe's interval, Holm's adjustment and a sampled p-value are those of statsmodels and scipy", () => {
  expect(newcombe(48, 56, 70)).toEqual(near(-0.0307787, 0.2534776));
  expect(
    compared(arms('AAARRRRRRR', 'AAAAAAAAAR')).intervalBy({ interval: 'bootstrap', scope: 'similar-tasks' }),
  ).toEqual(near(0.1705227, 0.809018));
  expect(holm([0.01, 0.04, 0.03, 0.005])).toEqual([0.03, 0.06, 0.06, 0.02]);
  expect(signFlipP([...Array(14).fill(1), ...Array(6).fill(-1)], 1)).toBeCloseTo(0.115318, 1.7);
});

test('each task weighs the same, however many of its pairs are valid', () => {
  expect(compared(arms('RRRR REEE', 'RRRR AAAA'))).toMatchObject({
    difference: 0.5,
    validPairs: 5,
    attrition: 3 / 8,
  });
});

test('a pair that is incomplete is listed with its reason', () => {
  expect(compared(arms('AE A', 'AAA I')).invalid.map(({ reason }) => reason)).toEqual([
    'the baseline is ERRORED',
    'the baseline has no such trial',
    'the candidate is INVALID',
  ]);
});

test('unlike hardware or tools make a pair invalid, unless they may differ or the engine is remote', () => {
  const valid = (ours, theirs, keys) =>
    compared([...trials('a', 'A', ours), ...trials('b', 'A', theirs)], keys).validPairs;
  const other = { hardware: 'other' };
  const remote = { traits: { remote: true } };
  expect([valid({}, other), valid({}, other, { mayDiffer: ['hardware'] })]).toEqual([0, 1]);
  expect(valid(remote, { ...other, ...remote })).toBe(1);
  const tools = [{ traits: { tools: 'x' } }, { traits: { tools: 'y' } }];
  const agents = { agent: { kind: 'command', command: ['x'] } };
  expect([valid(...tools), valid(...tools, { mayDiffer: ['tools'] }), valid(...tools, { agents })]).toEqual([
    0, 1, 1,
  ]);
});

test('one model with unlike shares on the GPU makes no pair, and two models do, with a warning', () => {
  const at = (percent) => ({
    traits: { gpuShare: percent / 100, fingerprint: { 'GPU share': `${percent}%` } },
  });
  const against = (percent, keys) =>
    compared([...trials('a', 'A', at(100)), ...trials('b', 'A', at(percent))], keys);
  const same = { models: { a: MODEL, b: MODEL } };
  expect(against(60, same).invalid[0].reason).toContain('100% and 60%');
  expect(codes(against(97, same))).toEqual(['SPILLED', 'PROTOCOL_DRIFT']);
  const declared = against(60, { models: { a: MODEL, b: { ...MODEL, offload: 'partial' } } });
  expect([declared.validPairs, codes(declared)]).toEqual([1, ['SPILLED']]);
});

test('two pinned builds have not drifted, unless one of them ran on another backend', () => {
  const on = (version, backend) => ({
    traits: { fingerprint: { 'engine package': version, 'GPU backend': backend } },
  });
  const models = { a: { ...MODEL, build: 1 }, b: { ...MODEL, build: 2 } };
  const warned = (backend) =>
    codes(
      compared([...trials('a', 'A', on('1', 'CUDA')), ...trials('b', 'A', on('2', backend))], { models }),
    );
  expect([warned('CUDA'), warned('Vulkan')]).toEqual([[], ['PROTOCOL_DRIFT']]);
});

test('sides that differ in two declared respects are confounded, and in an undeclared one have drifted', () => {
  const warned = (b) => codes(compared(arms('A', 'A'), { models: { a: MODEL, b: { ...MODEL, ...b } } }));
  expect(warned({ context: 65536 })).toEqual([]);
  expect(warned({ context: 65536, sampler: { temperature: 1 } })).toEqual(['CONFOUNDED']);
  const built = (build) => ({ traits: { fingerprint: { 'engine build': build } } });
  expect(codes(compared([...trials('a', 'A', built('1')), ...trials('b', 'A', built('2'))]))).toContain(
    'PROTOCOL_DRIFT',
  );
});

test('across experiments, a longer wall limit confounds and another version of a task pairs with nothing', () => {
  const frozen = sideOf(resultsOf(trials('a', 'R R')), { model: 'a' });
  const keys = {
    models: { b: { ...MODEL, context: 131072 } },
    limits: { wall: '80m' },
    task: (index) => index && { hash: 'new' },
  };
  const later = sideOf(resultsOf(trials('b', 'A A'), keys), { model: 'b' });
  const { warnings, invalid } = compare(frozen, later, { measure: 'accepted', mayDiffer: [] });
  expect(warnings[0]).toMatchObject({
    code: 'CONFOUNDED',
    message: expect.stringContaining('context, wall limit'),
  });
  expect(invalid).toMatchObject([{ task: 't01', reason: expect.stringContaining('different versions') }]);
});

test('four models at two context sizes on one task pool by label, on core checks and on passes within an hour', () => {
  const names = ['q', 'g', 'd', 'o'].flatMap((weights) =>
    ['64k', '128k'].map((window) => ({ weights, window })),
  );
  const models = Object.fromEntries(
    names.map((labels) => [labels.weights + labels.window, { ...MODEL, labels }]),
  );
  const rows = names.flatMap(({ weights, window }) =>
    trials(weights + window, window === '64k' ? 'ARR' : 'AAR', ({ repetition }) => ({
      wallMs: repetition * 2_400_000,
      checks: [{ name: 'hidden', tier: 'core', passed: repetition === 1 || window === '128k' }],
    })),
  );
  const sides = ['64k', '128k'].map((window) => sideOf(resultsOf(rows, { models }), { labels: { window } }));
  const core = compare(...sides, { measure: 'core', mayDiffer: [] });
  expect(core).toMatchObject({
    validPairs: 12,
    tasks: 1,
    difference: 8 / 12,
    newcombe: newcombe(4, 12, 12),
    bootstrap: null,
  });
  expect(compare(...sides, { measure: 'accepted', withinWallMs: 3_600_000, mayDiffer: [] }).difference).toBe(
    0,
  );
});

const letters = fc.string({ unit: fc.constantFrom(...'AARRE'), minLength: 3, maxLength: 3 });
const experiments = fc
  .array(fc.tuple(letters, letters), { minLength: 2, maxLength: 8 })
  .map((tasks) => [0, 1].map((side) => tasks.map((task) => task[side]).join(' ')));
const figures = ({ difference, interval, bootstrap, t, pValue, wins, losses }) => ({
  difference,
  interval,
  bootstrap,
  t,
  pValue,
  wins,
  losses,
});
const holds = (check) => fc.assert(fc.property(experiments, check), { seed: 1, numRuns: 40 });

test('the order of the rows changes nothing', () => {
  holds(
    ([a, b]) => void expect(figures(compared(arms(a, b).reverse()))).toEqual(figures(compared(arms(a, b)))),
  );
});

test('swapping the arms negates the difference and keeps the p-value', () => {
  holds(([a, b]) => {
    const there = compared(arms(a, b));
    const back = compared(arms(b, a));
    expect([there.difference + back.difference, back.pValue, back.wins]).toEqual([
      0,
      there.pValue,
      there.losses,
    ]);
    expect(back.t).toEqual(there.t && near(-there.t.high, -there.t.low));
    expect(back.bootstrap).toEqual(there.bootstrap && near(-there.bootstrap.high, -there.bootstrap.low, 0));
  });
});

test('duplicating every repetition narrows no interval over tasks', () => {
  const twice = (words) => words.replace(/\w+/g, '$&$&');
  holds(
    ([a, b]) =>
      void expect(figures(compared(arms(twice(a), twice(b))))).toEqual(figures(compared(arms(a, b)))),
  );
});

test('pairs and ties are those that a plain search for each partner gives', () => {
  const side = fc.array(fc.stringMatching(/^[AARRE]{0,3}$/), { minLength: 1, maxLength: 6 });
  const check = (a, b, measure) => {
    const onNode = (model, words, plannedNode) =>
      trials(model, words.join(' '), (row, index) => ({
        id: `${row.id}/${plannedNode}`,
        plannedNode,
        testCredit: { share: row.status === 'ACCEPTED' ? 1 : index / 7, flags: [] },
      }));
    const ours = [...onNode('a', a, 'n'), ...onNode('a', b, 'm')];
    const theirs = [...onNode('b', a.toReversed(), 'm'), ...onNode('b', b, 'n')];
    const rows = [...theirs, ...ours];
    const slotOf = ({ task, repetition, plannedNode }) => `${task} ${repetition} ${plannedNode}`;
    const idAt = (own, slot) => own.find((row) => slotOf(row) === slot)?.id;
    const plain = [...new Set(rows.map(slotOf))].map((slot) => `${idAt(ours, slot)} ${idAt(theirs, slot)}`);

    const { pairs, invalid, difference, interval, onTheseTasks } = compared(rows, { measure });
    const found = [...pairs, ...invalid].map(({ baseline, candidate }) => `${baseline?.id} ${candidate?.id}`);
    expect(found.sort()).toEqual(plain.sort());
    const isTied = [interval, onTheseTasks].every((one) => one?.low <= 0 && one.high >= 0);
    expect(findTies(resultsOf(rows), applyMeasure(rows, { measure }))).toMatchObject(
      isTied ? [{ difference, interval, onTheseTasks }] : [],
    );
  };
  fc.assert(fc.property(side, side, fc.constantFrom('accepted', 'tests'), check), { seed: 1 });
});
