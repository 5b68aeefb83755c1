import type { EngineUse } from '#libs/core/protocol';
import type { Db } from './database.js';

/**
 * Of every attempt that ran and was timed, scored or not. Attempts that took turns form a chain, whose time counts once,
 * and goes to their models as they used the engine. Those that ran side by side in slots each count their own time,
 * since their requests overlap too.
 */
export async function readEngineUse(db: Db, experimentId: string): Promise<EngineUse[]> {
  const rows = await db.$queryRaw<Omit<EngineUse, 'share'>[]>`
    WITH timed AS (
      SELECT a.id, a.node, t.model, e.overlap, e."engineMs", e."queuedMs", e."startedAt", e."endedAt",
        max(e."endedAt") FILTER (WHERE e.overlap > 1) OVER earlier AS "coveredUntil"
      FROM "Trial" t JOIN "Attempt" a ON a."trialId" = t.id JOIN "AttemptEnd" e ON e."attemptId" = a.id
      WHERE t."experimentId" = ${experimentId} AND a."copyOf" IS NULL AND e."engineMs" IS NOT NULL
      WINDOW earlier AS (PARTITION BY a.node ORDER BY e."startedAt", a.id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ), chained AS (
      SELECT *, GREATEST(extract(epoch FROM "endedAt" - GREATEST("startedAt", "coveredUntil")) * 1000, 0)::float AS "addedMs",
        count(*) FILTER (WHERE ("coveredUntil" > "startedAt") IS NOT TRUE)
          OVER (PARTITION BY node ORDER BY "startedAt", id) AS chain
      FROM timed
    ), shared AS (
      SELECT *, COALESCE("engineMs" * sum("addedMs") OVER own / NULLIF(sum("engineMs") OVER own, 0), "addedMs") AS "spanMs"
      FROM chained WINDOW own AS (PARTITION BY node, chain)
    )
    SELECT node, model, count(*)::int AS attempts, COALESCE(max(overlap), 1) AS overlap, sum("engineMs")::float AS "engineMs",
      COALESCE(sum("queuedMs"), 0)::float AS "queuedMs", round(sum("spanMs")) AS "spanMs"
    FROM shared GROUP BY 1, 2 ORDER BY 1, 2`;
  return rows.map((row) => ({
    ...row,
    share: row.spanMs > 0 ? Math.min(1, row.engineMs / row.spanMs) : null,
  }));
}
