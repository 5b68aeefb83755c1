import type { ExperimentState } from '#libs/protocol';
import type { FrozenSpec } from '#libs/spec';
import { type Db, type Ledger, withQueue } from './database.js';
import type { ExperimentEventKind, Prisma } from './generated/client.js';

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
  /** Under `placement: like`, some task and repetition has run on more than one kind of hardware. */
  yielded: boolean;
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
    yielded: events.some(({ kind }) => kind === 'YIELDED'),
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
