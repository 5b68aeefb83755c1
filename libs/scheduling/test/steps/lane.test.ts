import { expect, test } from 'vitest';
import {
  decideModelUse,
  explainIdleLane,
  isLaneFull,
  listModelWork,
  pickClaimedTrial,
} from '#libs/scheduling/steps';
import { experiment, node } from './support.js';

const [a, b] = listModelWork(experiment());
const trial = (model, needs = []) => ({ trialId: `${model}${needs}`, experimentId: 'x', model, needs });
const lane = (view, held = [], more = {}) => ({
  node: node('n', view),
  held,
  experiments: [experiment(more)],
});

test('a lane holds one trial more than its node overlaps', () => {
  const isFull = (count) => isLaneFull(node('n', { overlap: 3 }), Array(count).fill(trial('a')));
  expect([isFull(3), isFull(4)]).toEqual([false, true]);
});

test('a lane holds one trial more than its node has slots', () => {
  expect(
    [1, 2, 3].map((count) => isLaneFull(node('n', { slots: 2 }), Array(count).fill(trial('a')))),
  ).toEqual([false, false, true]);
});

test('a claimed trial that the node can no longer run goes back, and one of a paused experiment stays', () => {
  const claimed = [trial('a'), trial('b', ['image']), trial('b')];
  expect(pickClaimedTrial(lane({}, [], { exclusions: [{ model: 'a', node: 'n' }] }), claimed)).toMatchObject({
    pick: { trial: { trialId: 'b' } },
    unfit: ['a', 'bimage'],
  });
  expect(pickClaimedTrial(lane({}, [], { state: 'PAUSED' }), claimed)).toEqual({ pick: null, unfit: [] });
});

test('a model is loaded only when the node holds no trial', () => {
  const warm = { warmKey: a.serving.warmKey };
  expect(decideModelUse(lane(warm, [trial('a')]), a)).toEqual({ kind: 'start' });
  expect(decideModelUse(lane(warm), b)).toEqual({ kind: 'load' });
  expect(decideModelUse(lane(warm, [trial('a')]), b).reason).toBe(
    'The trials of model "a" must end before model "b" is loaded.',
  );
  expect(decideModelUse(lane({}, [trial('a')]), a).reason).toContain('has failed');
});

test.each([
  ['No trial is in the queue.', {}, {}, []],
  ['Experiment x is paused.', {}, { state: 'PAUSED' }, []],
  ['kept for other nodes', {}, {}, [{ blocks: 1 }]],
  ['Model "a" needs an engine', { engines: [] }, {}, [{ blocks: 1 }]],
  ['Model "a" is benched on this node.', {}, { exclusions: [{ model: 'a', node: 'n' }] }, [{ blocks: 1 }]],
])('an idle lane says: %s', (reason, view, more, pools) => {
  const workByModel = [{ ...listModelWork(experiment(more))[0], pools }];
  expect(explainIdleLane(lane(view, [], more), { workByModel })).toContain(reason);
});
