import type { EngineUse } from '#libs/core/protocol';
import type { Db } from './database.js';

/**
 * Of every attempt that ran and was timed, scored or not. Attempts that took turns count their common time once. Those
 * that ran side by side in slots each count their own, since their requests overlap too.
 */
export async function readEngineUse(db: Db, experimentId: string): Promise<EngineUse[]> {
  const rows = await db.$queryRaw<Omit<EngineUse, 'share'>[]>`
    SELECT node, model, count(*)::int AS attempts, COALESCE(max(overlap), 1) AS overlap,
      sum("engineMs")::float AS "engineMs", COALESCE(sum("queuedMs"), 0)::float AS "queuedMs",
      sum(GREATEST(extract(epoch FROM "endedAt" - GREATEST("startedAt", "coveredUntil")) * 1000, 0))::float AS "spanMs"
    FROM (
      SELECT a.node, t.model, e.overlap, e."engineMs", e."queuedMs", e."startedAt", e."endedAt",
        max(e."endedAt") FILTER (WHERE e.overlap > 1) OVER earlier AS "coveredUntil"
      FROM "Trial" t JOIN "Attempt" a ON a."trialId" = t.id JOIN "AttemptEnd" e ON e."attemptId" = a.id
      WHERE t."experimentId" = ${experimentId} AND a."copyOf" IS NULL AND e."engineMs" IS NOT NULL
      WINDOW earlier AS (PARTITION BY a.node, t.model ORDER BY e."startedAt" ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ) timed GROUP BY 1, 2 ORDER BY 1, 2`;
  return rows.map((row) => ({
    ...row,
    share: row.spanMs > 0 ? Math.min(1, row.engineMs / row.spanMs) : null,
  }));
}
