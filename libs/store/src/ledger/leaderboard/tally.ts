// Sums up the trials of every experiment, for the leaderboard and the tasks' records.

import { z } from 'zod';
import type { BoardFilter, BoardTask, Source, Tally } from '#libs/analysis/leaderboard';
import type { Ledger } from '../database.js';
import { listExperiments } from '../experiments.js';
import { Prisma } from '../generated/client.js';
import { catalogueTasks } from './tasks.js';

const EVERY_EXPERIMENT = 2 ** 31 - 1;
/** Stands for the hardware where the node only ran the agent. */
const REMOTE = 'a remote engine';
/** The query reads whole tables, which the planner cannot tell. Hashing them keeps its time in step with the ledger. */
const PLANNER = {
  enable_nestloop: 'off',
  enable_mergejoin: 'off',
  enable_sort: 'off',
  work_mem: '32MB',
  max_parallel_workers_per_gather: '0',
};

type Read = Omit<Source, 'weights' | 'importedWarnings' | 'results'> &
  Record<'weights' | 'importedWarnings' | 'results', string | null>;
type Sums = [number, number, number, number, number, number, number];
const weightsSchema = z.array(z.string().nullable()).nullable();
const warningsSchema = z.array(z.object({ code: z.string(), message: z.string() }));

function toSource({ weights, importedWarnings, results, ...read }: Read): Source {
  return {
    ...read,
    weights: weightsSchema.parse(JSON.parse(weights ?? 'null')),
    importedWarnings: warningsSchema.parse(JSON.parse(importedWarnings ?? '[]')),
    results: (JSON.parse(results ?? '[]') as Sums[]).map(
      ([task, scored, accepted, timed, wallMs, metered, joules]) => ({
        task,
        scored,
        accepted,
        timed,
        wallMs,
        metered,
        joules,
      }),
    ),
  };
}

/**
 * Each trial's score in the newest revision. A trial that was run again keeps its first result: people choose failures
 * to rerun, so both taking the rerun and dropping the trial would raise the rate.
 */
function selectScores(revisions: Record<string, number>): Prisma.Sql {
  const newest = Prisma.sql`(${JSON.stringify(revisions)}::jsonb ->> s."experimentId")::int`;
  return Prisma.sql`
    SELECT s."trialId", s."experimentId", s.stopped, COALESCE(first.revision, s.revision) AS revision,
      COALESCE(first.status, s.status) AS status, COALESCE(first."attemptId", s."attemptId") AS "attemptId",
      COALESCE(first."auditedIn", s."auditedIn") AS "auditedIn", COALESCE(first."attemptId" <> s."attemptId", false) AS rerun
    FROM "Score" s LEFT JOIN (
      SELECT DISTINCT ON ("trialId") * FROM (
        SELECT DISTINCT ON ("trialId", "attemptId") * FROM "Score" s
        WHERE "trialId" IN (SELECT replaces FROM "Trial" WHERE replaces IS NOT NULL) AND revision <= ${newest}
        ORDER BY "trialId", "attemptId", revision DESC
      ) last_of_attempt WHERE status IN ('ACCEPTED', 'REJECTED') ORDER BY "trialId", revision
    ) first ON first."trialId" = s."trialId" AND NOT s.voided
    WHERE s.revision = ${newest}`;
}

/** The attempts that no copy may bring back: voided or invalid at home, helped by a person, or a chosen rerun. */
const DISOWNED = Prisma.sql`
  SELECT "attemptId" FROM "Score" s WHERE "attemptId" IS NOT NULL AND status = 'INVALID' AND (voided OR NOT EXISTS (
    SELECT FROM "Score" later WHERE later."trialId" = s."trialId" AND later."attemptId" = s."attemptId" AND later.revision > s.revision
  ))
  UNION ALL SELECT "attemptId" FROM "Finding" WHERE code = 'OPERATOR_INTERVENTION'
  UNION ALL SELECT a.id FROM "Attempt" a JOIN "Trial" t ON t.id = a."trialId" WHERE t.replaces IS NOT NULL`;

function matchFilter({ tags, hardware, since, until }: BoardFilter, tasks: BoardTask[]): Prisma.Sql {
  const wanted = new Set(tags.map((tag) => tag.toLowerCase()));
  const tagged = tasks.flatMap((task, place) =>
    task.tags.some((tag) => wanted.has(tag.toLowerCase())) ? place : [],
  );
  const conditions = [
    tags.length > 0 && Prisma.sql`task = ANY(${tagged}::int[])`,
    hardware.length > 0 &&
      Prisma.sql`EXISTS (SELECT FROM unnest(${hardware}::text[]) part WHERE strpos(lower(hardware), lower(part)) > 0)`,
    since && Prisma.sql`at >= ${since}`,
    until && Prisma.sql`at <= ${until}`,
  ];
  return Prisma.join(
    [Prisma.sql`true`, ...conditions.filter((condition) => condition !== false && condition !== null)],
    ' AND ',
  );
}

const SOURCE = Prisma.raw(
  '"experimentId", "ranIn", model, agent, variant, node, hardware, "engineKind", "engineSettings", weights, "gpuPercent", scripted, "importedWarnings"',
);

export async function readTally(ledger: Ledger, filter: BoardFilter): Promise<Tally> {
  const experiments = ((await listExperiments(ledger, EVERY_EXPERIMENT, null)) ?? []).reverse();
  // A rerun's scores are read in the experiment that it amends.
  const counted = experiments.filter(({ rerunOf }) => rerunOf === null);
  const { tasks, places } = catalogueTasks(counted, filter.pool);
  const revisions = Object.fromEntries(counted.map(({ id, revision }) => [id, revision]));

  // `firsts` has the one trial that counts for each reused attempt and version of its task: the original, or else a copy.
  const query = Prisma.sql`
    WITH scores AS (
      SELECT s.*, s.status IN ('ACCEPTED', 'REJECTED') AS "isScored", t.model, t.agent, t.variant,
        (${JSON.stringify(places)}::jsonb #>> ARRAY[s."experimentId" || ' ' || s.revision, t.task])::int AS task
      FROM (${selectScores(revisions)}) s JOIN "Trial" t ON t.id = s."trialId"
    ), firsts AS (
      SELECT DISTINCT ON (COALESCE(a."copyOf", a.id), task) s."trialId"
      FROM scores s JOIN "Attempt" a ON a.id = s."attemptId" JOIN "Experiment" x ON x.id = s."experimentId"
      WHERE a.id IN (
        SELECT unnest(ARRAY[id, "copyOf"]) FROM "Attempt" copy WHERE "copyOf" IS NOT NULL
          AND NOT EXISTS (SELECT FROM (${DISOWNED}) disowned WHERE "attemptId" = copy."copyOf")
      )
      ORDER BY COALESCE(a."copyOf", a.id), task, a."copyOf" IS NOT NULL, "isScored" DESC, x.sequence
    ), ends AS MATERIALIZED (
      SELECT "attemptId", "engineKind", "sharedEngine", "endedAt", "wallMs", serving ->> 'settings' AS settings,
        serving ->> 'weights' AS weights,
        CASE WHEN offload ->> 'spilled' = 'true' THEN round((offload ->> 'gpuShare')::float * 100)::int
          WHEN offload IS NOT NULL THEN 100 END AS "gpuPercent",
        "energyJoules"
      FROM "AttemptEnd"
    ), trials AS (
      SELECT s.*, a.node, e."engineKind", e.settings AS "engineSettings", e.weights, e."gpuPercent",
        COALESCE(e."energyJoules", (i.details ->> 'energyJoules')::float) AS joules,
        CASE WHEN a."trialId" <> s."trialId" THEN (SELECT "experimentId" FROM "Trial" WHERE id = a."trialId") ELSE s."experimentId" END AS "ranIn",
        CASE WHEN remote.revision IS NOT NULL OR i.details #>> '{traits,remote}' = 'true' THEN ${REMOTE}
          ELSE COALESCE(a.hardware, i.details ->> 'hardware') END AS hardware,
        COALESCE(e."engineKind" = 'scripted', (i.details ->> 'scripted')::boolean, false) AS scripted,
        i.details ->> 'warnings' AS "importedWarnings", COALESCE(e."sharedEngine", false) AS "sharedEngine",
        COALESCE(e."endedAt", x."createdAt") AS at, COALESCE(e."wallMs", i."wallMs") AS "wallMs",
        a."copyOf" IS NULL OR f."trialId" IS NOT NULL AS "isFirst"
      FROM scores s
      JOIN "Experiment" x ON x.id = s."experimentId"
      LEFT JOIN firsts f ON f."trialId" = s."trialId"
      LEFT JOIN "ImportedResult" i ON i."trialId" = s."trialId"
      LEFT JOIN "Attempt" a ON a.id = s."attemptId"
      LEFT JOIN ends e ON e."attemptId" = s."attemptId"
      LEFT JOIN "Analysis" remote ON remote."attemptId" = s."attemptId" AND remote.revision = s."auditedIn" AND remote.traits ->> 'remote' = 'true'
    ), marked AS (
      SELECT *, "isFirst" AND ${matchFilter(filter, tasks)} AS counts
      FROM trials
    ), sums AS MATERIALIZED (
      SELECT ${SOURCE}, counts, "isScored", CASE WHEN counts AND "isScored" THEN task END AS task, count(*) AS trials,
        count(*) FILTER (WHERE status = 'ACCEPTED') AS accepted,
        count(*) FILTER (WHERE status IN ('ERRORED', 'INVALID')) AS unscored,
        count(*) FILTER (WHERE stopped) AS stopped, count(*) FILTER (WHERE rerun) AS rerun,
        count("wallMs") AS timed, COALESCE(sum("wallMs"), 0) AS "wallMs",
        count(joules) AS metered, COALESCE(sum(joules), 0) AS joules,
        bool_or("sharedEngine") AS "sharedEngine", max(at) AS at
      FROM marked GROUP BY ${SOURCE}, counts, "isScored", CASE WHEN counts AND "isScored" THEN task END
    )
    SELECT ${SOURCE}, bool_or("isScored") AS "hasScores",
      (json_agg(json_build_array(task, trials, accepted, timed, "wallMs", metered, joules) ORDER BY task)
        FILTER (WHERE task IS NOT NULL))::text AS results,
      COALESCE(sum(unscored) FILTER (WHERE counts), 0)::int AS unscored,
      COALESCE(sum(stopped) FILTER (WHERE counts), 0)::int AS stopped,
      COALESCE(sum(rerun) FILTER (WHERE counts), 0)::int AS rerun,
      bool_or("sharedEngine" AND task IS NOT NULL) AS "sharedEngine", max(at) FILTER (WHERE task IS NOT NULL) AS "lastAt"
    FROM sums GROUP BY ${SOURCE} ORDER BY ${SOURCE}`;

  const [, read] = await ledger.$transaction([
    ledger.$queryRaw`SELECT set_config(key, value, true) FROM json_each_text(${JSON.stringify(PLANNER)}::json)`,
    ledger.$queryRaw<Read[]>(query),
  ]);
  return { experiments, tasks, sources: read.map(toSource) };
}
