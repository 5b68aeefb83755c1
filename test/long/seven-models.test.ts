import { afterAll, beforeAll, expect, test } from 'vitest';
import { Farm } from '../support/farm.js';
import {
  modelsOf,
  nodeOf,
  run,
  setOf,
  SEVEN,
  SPEEDS,
  startFleet,
  tasksOf,
  warningsOf,
} from '../support/fleet.js';
import { experiment } from '../support/specs.js';

const farm = new Farm();
beforeAll(() => startFleet(farm));
afterAll(() => farm.destroy());

// First, while no speed is known: once it is, twelve tasks are too few to be worth the slowest node's loads.
test(
  'under `like`, each task and repetition stays on one kind, and each node loads each model about once',
  { timeout: 420_000 },
  async () => {
    const models = modelsOf(SEVEN, { context: 4096 });
    const { id, trials, loads } = await run(farm, experiment(tasksOf(6), { models, repetitions: 2 }));
    expect(setOf(trials.map(nodeOf))).toEqual(Object.keys(SPEEDS));
    expect(setOf(trials.map((trial) => `${trial.task}/${trial.repetition} ${nodeOf(trial)}`))).toHaveLength(
      12,
    );
    for (const own of loads) expect(setOf(own)).toEqual(SEVEN);
    expect(loads.flat().length).toBeLessThanOrEqual(4 * 7 + 4);
    // Two repetitions of a task may meet two kinds of node, whose engines differ in their flags.
    const warnings = (await warningsOf(farm, id)).filter(
      ({ message }) => !message.includes('differ in engine flags'),
    );
    expect(setOf(warnings.map(({ code }) => code))).toEqual(['SCRIPTED']);
  },
);

test(
  'under `any`, four unlike nodes all work, and finish seven models with at most twelve loads',
  { timeout: 420_000 },
  async () => {
    const { id, trials, loads } = await run(
      farm,
      experiment(tasksOf(6), { models: modelsOf(SEVEN), placement: 'any' }),
    );
    expect(trials).toHaveLength(42);
    expect(setOf(trials.map(nodeOf))).toEqual(Object.keys(SPEEDS));
    expect(loads.flat().length).toBeLessThanOrEqual(12);
    expect(setOf((await warningsOf(farm, id)).map(({ code }) => code))).toEqual([
      'MIXED_HARDWARE',
      'SCRIPTED',
    ]);
  },
);
