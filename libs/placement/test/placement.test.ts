import { expect, test } from 'vitest';
import { isBenchedEverywhere, rankDemands, waitingFor } from '#libs/placement';

const node = (name, more) => ({
  name,
  online: true,
  hardware: name,
  labels: {},
  roles: ['run'],
  engines: ['e'],
  warmKey: null,
  ...more,
});
const demand = (model, more, spec) => ({
  experimentId: 'x',
  model,
  engine: 'e',
  warmKey: model,
  benchedOn: [],
  spec: { nodes: { labels: {} }, placement: 'any', priority: 0, ...spec },
  ...more,
});
const ranked = (nodes, demands) => rankDemands(nodes[0], nodes, demands).map((choice) => choice.demand.model);

test('a node finishes its warm model, then takes one that is warm nowhere', () => {
  expect(
    ranked(
      [node('a', { warmKey: 'mine' }), node('b', { warmKey: 'theirs' })],
      ['theirs', 'cold', 'mine'].map((model) => demand(model)),
    ),
  ).toEqual(['mine', 'cold', 'theirs']);
});

test('a higher priority comes before the warm model', () => {
  expect(
    ranked(
      [node('a', { warmKey: 'warm' })],
      [demand('warm'), demand('urgent', { experimentId: 'y' }, { priority: 1 })],
    ),
  ).toEqual(['urgent', 'warm']);
});

test('a node takes only what it can serve', () => {
  const demands = [
    demand('engine', { engine: 'other' }),
    demand('benched', { benchedOn: ['a'] }),
    demand('label', {}, { nodes: { labels: { site: 'home' } } }),
    demand('name', {}, { nodes: { names: ['b'], labels: {} } }),
    demand('fine'),
  ];
  expect(ranked([node('a')], demands)).toEqual(['fine']);
  expect(ranked([node('a', { roles: ['grade'] })], demands)).toEqual([]);
});

test('under `like`, work stays on hardware that serves every model, and yields where there is none', () => {
  const demands = [
    demand('one', {}, { placement: 'like' }),
    demand('two', { engine: 'f' }, { placement: 'like' }),
  ];
  const [partial, full, alsoFull] = [
    node('partial'),
    node('full', { engines: ['e', 'f'] }),
    node('also', { engines: ['e', 'f'] }),
  ];
  expect(ranked([partial, full], demands)).toEqual([]);
  expect(rankDemands(full, [partial, full, alsoFull], demands)[0].otherHardware).toEqual(['also']);
  expect(ranked([partial, node('other', { engines: ['f'] })], demands)).toEqual(['one']);
});

test('a model is given up only when every node that matches has benched it', () => {
  const benched = demand('m', { benchedOn: ['a'] });
  expect(
    [[node('a')], [node('a'), node('b', { online: false })], []].map((nodes) =>
      isBenchedEverywhere(benched, nodes),
    ),
  ).toEqual([true, false, false]);
  expect(waitingFor(benched, [node('a'), node('b', { online: false })])).toBe(
    'Model "m" waits for a node that is offline: b.',
  );
});
