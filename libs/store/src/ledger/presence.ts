import {
  type AttemptRef,
  ONLINE_WITHIN_MS,
  type Presence,
  PRESENCE_INTERVAL_MS,
  type TrialRef,
} from '#libs/core/protocol';
import { type Db, type Ledger, toStorable, withQueue } from './database.js';
import { recordBegun } from './fence.js';
import type { NodeRecord, Report } from './nodes.js';
import { listReleasedTrials } from './queue.js';

/** A longer gap between two counts means that the farm itself was down. */
const LONGEST_COUNTED_MS = 3 * PRESENCE_INTERVAL_MS;
/** A spool mends what the store damages before its grading. It must not fill up while the farm has no grader. */
const MAX_KEPT_ATTEMPTS = 20;

export interface SpoolReview {
  /** The node may forget these. */
  delivered: string[];
  /** How many more are delivered, and wait for their scores. */
  keptCount: number;
  /** Their evidence is still to be collected. */
  superseded: (AttemptRef & { trialId: string })[];
  /** Trials that had been taken from the node, and now go on with the attempt in its spool. */
  returned: TrialRef[];
}

async function saveReport(db: Db, node: NodeRecord, report: Report): Promise<void> {
  const { name } = node;
  const back = !node.drained && report.paused === null ? { awayMs: 0 } : {};
  await db.node.update({
    where: { name },
    data: { presence: toStorable(report), lastSeenAt: new Date(), silentMs: 0, ...back },
  });
  if (report.warm && report.warm.loadId !== node.warm?.loadId) {
    const { loadId: id, key: warmKey, ids: modelIds, loadMs, offload } = report.warm;
    await db.modelLoad.createMany({
      data: { id, node: name, warmKey, modelIds, loadMs, offload: offload ? toStorable(offload) : undefined },
      skipDuplicates: true,
    });
  }
}

type Locked = (change: (db: Db) => Promise<void>) => Promise<void>;

async function reviewSpool(
  db: Db,
  node: string,
  spooled: Presence['spooled'],
  locked: Locked,
): Promise<SpoolReview> {
  const begun = new Set(spooled.filter((entry) => entry.begun).map(({ attemptId }) => attemptId));
  const attempts = await db.attempt.findMany({
    where: { node, id: { in: spooled.map(({ attemptId }) => attemptId) } },
    include: { start: true, delivery: true, supersession: true, trial: { select: { open: true } } },
    orderBy: { createdAt: 'asc' },
  });
  const review: SpoolReview = { delivered: [], keptCount: 0, superseded: [], returned: [] };
  for (const { id, trialId, start, delivery, supersession, trial } of attempts) {
    const isCurrent = trial.open?.attemptId === id;
    const awaitsScore = isCurrent && trial.open?.stage === 'PAPERWORK' && !trial.open.awaitsEvaluation;
    if (delivery && awaitsScore && review.keptCount < MAX_KEPT_ATTEMPTS) review.keptCount++;
    else if (delivery || (!isCurrent && !start && !begun.has(id))) review.delivered.push(id);
    else if (supersession) review.superseded.push({ attemptId: id, node, trialId });
    else if (begun.has(id) && !(isCurrent && start)) {
      await locked(async (queue) => {
        await recordBegun(queue, id);
        review.returned.push(...(await listReleasedTrials(queue, { trialId, moved: true })));
      });
    }
  }
  return review;
}

/** Takes a node's report, and settles what becomes of each attempt in its spool. */
export async function recordPresence(
  ledger: Ledger,
  node: NodeRecord,
  { spooled, ...report }: Presence,
): Promise<SpoolReview> {
  const record = async (db: Db, locked: Locked): Promise<SpoolReview> => {
    await saveReport(db, node, report);
    return reviewSpool(db, node.name, spooled, locked);
  };
  if (node.online && node.silentMs < ONLINE_WITHIN_MS / 2)
    return record(ledger, (change) => withQueue(ledger, change));
  // A node that returns gets its trials back in the moment in which it is seen, before any is started anew.
  return withQueue(ledger, (db) => record(db, (change) => change(db)));
}

/**
 * Advances the clocks that `patience` is measured on. Whatever hears the nodes calls it at each presence
 * interval, so they stand still while the farm is down. Several callers do not make them run faster.
 */
export async function countAbsence(db: Db): Promise<void> {
  await db.$executeRaw`
    UPDATE "Node" SET "countedAt" = now(), ("silentMs", "awayMs") = (
      SELECT "silentMs" + step, "awayMs" + step FROM (
        SELECT CASE WHEN gap BETWEEN 0 AND ${LONGEST_COUNTED_MS} THEN gap ELSE 0 END AS step
        FROM (SELECT extract(epoch FROM now() - "countedAt") * 1000 AS gap) AS since
      ) AS counted)`;
}
