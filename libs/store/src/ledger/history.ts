import { TASK_CHECK_VERSION } from '#libs/core/protocol';
import type { CheckHistory, History, PastTrials } from '#libs/scheduling/plan';
import { resolveModel, named, parseStoredSpec, upgradeSpec } from '#libs/core/spec';
import type { Db } from './database.js';
import { readRecentLoads } from './farm-snapshot.js';
import { canGrade, type NodeRecord } from './nodes.js';

const ATTEMPTS_READ = 20_000;
const CHECKS_READ = 200;

type Group = Pick<PastTrials, 'node' | 'count' | 'meanMs' | 'engineShare'> &
  Record<'experimentId' | 'model' | 'agent' | 'task', string>;

/** How long the farm's latest graded attempts and loads took. A slot waits for an attempt that takes longer to prepare than to run. */
export async function readHistory(db: Db): Promise<History> {
  const groups = await db.$queryRaw<Group[]>`
    SELECT t."experimentId", t.model, t.agent, t.task, a.node, count(*)::int AS count, avg(GREATEST(e."wallMs", e."prepareMs"))::float AS "meanMs",
      sum(e."engineMs")::float / NULLIF(sum(e."wallMs") FILTER (WHERE e."engineMs" IS NOT NULL), 0) AS "engineShare"
    FROM (
      SELECT "AttemptEnd".* FROM "AttemptEnd" JOIN "Attempt" ON id = "attemptId"
      WHERE "wallMs" IS NOT NULL AND "copyOf" IS NULL ORDER BY "endedAt" DESC LIMIT ${ATTEMPTS_READ}
    ) e
    JOIN "Attempt" a ON a.id = e."attemptId" JOIN "Trial" t ON t.id = a."trialId"
    WHERE EXISTS (SELECT 1 FROM "Grading" WHERE "attemptId" = a.id)
    GROUP BY 1, 2, 3, 4, 5`;
  const experiments = await db.experiment.findMany({
    where: { id: { in: [...new Set(groups.map(({ experimentId }) => experimentId))] } },
    select: { id: true, spec: true },
  });
  const specs = Object.fromEntries(
    experiments.map(({ id, spec }) => [id, upgradeSpec(parseStoredSpec(spec))]),
  );
  const trials = groups.map(({ experimentId, model, agent, ...group }) => {
    const spec = named(specs, experimentId);
    return { ...group, modelId: resolveModel(spec, model, null).id, agent: named(spec.agents, agent) };
  });
  return { trials, loads: await readRecentLoads(db) };
}

/** Which of these tasks are known to be sound on every platform that grades, and how long a check takes. */
export async function readCheckHistory(db: Db, hashes: string[], nodes: NodeRecord[]): Promise<CheckHistory> {
  const rows = await db.$queryRaw<{ hash: string; platforms: string[] }[]>`
    SELECT hash, array_agg(split_part(platform, ' ', 1)) AS platforms FROM "SoundTask"
    WHERE hash = ANY(${hashes}) AND "checkVersion" = ${TASK_CHECK_VERSION} GROUP BY hash`;
  const graders = nodes.filter(canGrade);
  const sound = rows.filter(({ platforms }) => graders.every(({ platform }) => platforms.includes(platform)));
  const recent = await db.soundTask.findMany({
    where: { checkMs: { not: null } },
    orderBy: { checkedAt: 'desc' },
    take: CHECKS_READ,
  });
  return {
    sound: new Set(sound.map(({ hash }) => hash)),
    recentMs: recent.flatMap(({ checkMs }) => checkMs ?? []),
  };
}
