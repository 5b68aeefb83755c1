import { randomBytes } from 'node:crypto';
import type { ExperimentState } from '#libs/protocol';
import { type FrozenSpec, hashOf, planTrials } from '#libs/spec';
import { type Db, type Ledger, withQueue } from './database.js';
import type { ExperimentEventKind, Prisma } from './generated/client.js';

const ROWS_PER_INSERT = 2000;

export interface ExperimentRecord {
  id: string;
  name: string;
  spec: FrozenSpec;
  specHash: string;
  planned: number;
  createdAt: Date;
  state: ExperimentState;
  /** Every trial has its status. A cancelled experiment is finished only then. */
  finished: boolean;
  benches: { model: string; node: string; reason: string }[];
}

function stateOf(events: ExperimentEventKind[]): ExperimentState {
  if (events.includes('CANCELLED')) return 'CANCELLED';
  if (events.includes('COMPLETED')) return 'COMPLETED';
  if (events.lastIndexOf('PAUSED') > events.lastIndexOf('RESUMED')) return 'PAUSED';
  return events.includes('RELEASED') ? 'RUNNING' : 'PREFLIGHT';
}

async function findExperiments(
  db: Db,
  query: Pick<Prisma.ExperimentFindManyArgs, 'where' | 'orderBy' | 'take'>,
): Promise<ExperimentRecord[]> {
  const include = { events: { orderBy: { id: 'asc' } }, benches: true, open: true } as const;
  const rows = await db.experiment.findMany({ ...query, include });
  return rows.map(({ events, open, spec, ...row }) => ({
    ...row,
    spec: JSON.parse(spec) as FrozenSpec,
    state: stateOf(events.map(({ kind }) => kind)),
    finished: !open,
  }));
}

export async function findExperiment(
  db: Db,
  where: { id: string } | { requestId: string },
): Promise<ExperimentRecord | null> {
  return (await findExperiments(db, { where }))[0] ?? null;
}

export async function getExperiment(db: Db, id: string): Promise<ExperimentRecord> {
  const experiment = await findExperiment(db, { id });
  if (!experiment) throw new Error(`The ledger has no experiment ${id}`);
  return experiment;
}

/** Oldest first. */
export function openExperiments(db: Db): Promise<ExperimentRecord[]> {
  return findExperiments(db, { where: { open: { isNot: null } }, orderBy: { sequence: 'asc' } });
}

/** Newest first. Null if `after` names no experiment. */
export async function listExperiments(
  db: Db,
  take: number,
  after: string | null,
): Promise<ExperimentRecord[] | null> {
  const cursor = after === null ? undefined : await db.experiment.findUnique({ where: { id: after } });
  if (cursor === null) return null;
  return findExperiments(db, {
    where: { sequence: { lt: cursor?.sequence } },
    orderBy: { sequence: 'desc' },
    take,
  });
}

function newId(name: string): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ['experiment'];
  return `${words.join('-').slice(0, 40)}-${randomBytes(4).toString('hex')}`;
}

/** Stores the spec and plans its trials, all or nothing. A known `requestId` gives the earlier experiment. */
export function createExperiment(
  ledger: Ledger,
  spec: FrozenSpec,
  requestId: string | null,
): Promise<ExperimentRecord> {
  const id = newId(spec.name);
  const planned = planTrials(spec).map((trial, ordinal) => ({
    ...trial,
    id: [id, trial.model, trial.agent, trial.variant, trial.task, trial.repetition].join('/'),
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
      INSERT INTO "OpenTrial" ("trialId", "experimentId", ordinal, model, task, repetition)
      SELECT id, "experimentId", ordinal, model, task, repetition FROM "Trial" WHERE "experimentId" = ${id}`;
    await db.openExperiment.create({ data: { experimentId: id } });
    return getExperiment(db, id);
  });
}

const ALLOWED_FROM = {
  PAUSED: ['PREFLIGHT', 'RUNNING'],
  RESUMED: ['PAUSED'],
  CANCELLED: ['PREFLIGHT', 'RUNNING', 'PAUSED'],
} satisfies Partial<Record<ExperimentEventKind, ExperimentState[]>>;

export type Steering = keyof typeof ALLOWED_FROM;

/** Pauses, resumes or cancels. Where that makes no sense in the present state, nothing changes. */
export function steerExperiment(ledger: Ledger, id: string, kind: Steering): Promise<ExperimentRecord> {
  return withQueue(ledger, async (db) => {
    const experiment = await getExperiment(db, id);
    if (!ALLOWED_FROM[kind].some((state) => state === experiment.state)) return experiment;
    await db.experimentEvent.create({ data: { experimentId: id, kind } });
    return getExperiment(db, id);
  });
}
