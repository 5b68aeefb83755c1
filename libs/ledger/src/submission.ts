import { randomBytes } from 'node:crypto';
import { matches } from '#libs/placement';
import { type FrozenSpec, hashOf, InputError, planTrials } from '#libs/spec';
import type { Ledger } from './database.js';
import { type ExperimentRecord, findExperiment, getExperiment } from './experiments.js';
import { listNodes } from './nodes.js';
import { demandsOf } from './queue.js';

const ROWS_PER_INSERT = 2000;

function newId(name: string): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ['experiment'];
  return `${words.join('-').slice(0, 40)}-${randomBytes(4).toString('hex')}`;
}

/** Under `placement: each`: the nodes that the spec names, or else those that match a model now. */
async function everyNodeOf(
  ledger: Ledger,
  id: string,
  spec: FrozenSpec,
): Promise<(model: string) => string[]> {
  const nodes = (await listNodes(ledger)).filter(({ revoked }) => !revoked);
  const demands = demandsOf({ id, spec, benches: [] });
  return (model) => {
    const matching = nodes.filter((node) =>
      demands.some((demand) => demand.model === model && matches(node, demand)),
    );
    const names = spec.nodes.names ?? matching.map(({ name }) => name);
    if (names.length > 0) return [...new Set(names)];
    const cause = `"each" runs on the nodes that match at submission, and none has the engine and labels for model "${model}"; start them first, or list them in nodes.names`;
    throw new InputError([{ file: 'spec', path: 'placement', cause }]);
  };
}

/** Stores the spec and plans its trials, all or nothing. A known `requestId` gives the earlier experiment. */
export async function createExperiment(
  ledger: Ledger,
  spec: FrozenSpec,
  requestId: string | null,
): Promise<ExperimentRecord> {
  const id = newId(spec.name);
  const nodesOf = spec.placement === 'each' ? await everyNodeOf(ledger, id, spec) : undefined;
  const planned = planTrials(spec, nodesOf).map((trial, ordinal) => ({
    ...trial,
    id: [id, trial.model, trial.agent, trial.variant, trial.task, trial.repetition, trial.node ?? []]
      .flat()
      .join('/'),
    experimentId: id,
    ordinal,
  }));
  return ledger.$transaction(async (db) => {
    const data = {
      id,
      name: spec.name,
      spec: JSON.stringify(spec),
      specHash: hashOf(spec),
      planned: planned.length,
      requestId,
    };
    const { count } = await db.experiment.createMany({ data, skipDuplicates: requestId !== null });
    const earlier = count === 0 && requestId !== null ? await findExperiment(db, { requestId }) : null;
    if (earlier) return earlier;

    for (let start = 0; start < planned.length; start += ROWS_PER_INSERT) {
      await db.trial.createMany({ data: planned.slice(start, start + ROWS_PER_INSERT) });
    }
    await db.$executeRaw`
      INSERT INTO "OpenTrial" ("trialId", "experimentId", ordinal, model, task, repetition, "onlyNode")
      SELECT id, "experimentId", ordinal, model, task, repetition, node FROM "Trial" WHERE "experimentId" = ${id}`;
    await db.openExperiment.create({ data: { experimentId: id } });
    return getExperiment(db, id);
  });
}
