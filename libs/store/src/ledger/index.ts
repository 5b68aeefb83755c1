export * from './amendments.js';
export * from './attempts.js';
export { FIRST_REVISION, type Ledger, openLedger, withQueue } from './database.js';
export * from './derived/answers.js';
export { type KnownRows, readCurrentRows, storePackedRows } from './derived/current-rows.js';
export * from './experiment-search.js';
export * from './experiment-step.js';
export * from './experiments.js';
export { explainState } from './explain.js';
export * from './history.js';
export * from './holdouts.js';
export * from './id-search.js';
export * from './imports.js';
export * from './inspection.js';
export { artifactsOf, readLatestGrading, recordDamage, recordDelivery, recordScore } from './judgements.js';
export * from './lane-step.js';
export { readTally } from './leaderboard/tally.js';
export * from './migrate.js';
export * from './nodes.js';
export * from './own-work.js';
export {
  isEngineChecked,
  recordAgentProbe,
  recordEngineProbe,
  recordServingCheck,
  recordTaskCheck,
} from './preflight.js';
export { recordFits } from './fit.js';
export { listPreflight, type PreflightRecord } from './preflight-report.js';
export * from './presence.js';
export { excludeModel, listReleasedTrials } from './queue.js';
export * from './results.js';
export * from './revision-step.js';
export * from './rows.js';
export { createExperiment, resolveNodesForEach } from './submission.js';
export * from './tasks.js';
export * from './tasks-ahead.js';
export * from './trial-search.js';
export * from './trial-step.js';
export * from './energy.js';
export * from './engine-use.js';
export { readRecentDurations } from './durations.js';
export * from './weights.js';
export * from './evaluations.js';
export * from './toolchain-locks.js';
export * from './review/packets.js';
export * from './review/reading.js';
export * from './review/runs.js';
export * from './review/step.js';
export * from './speed/reading.js';
export * from './speed/runs.js';
export { findSpeedOrder, recordSpeedOutcome } from './speed/step.js';
export * from './steering.js';
export * from './access-tokens.js';
export * from './sign-ins.js';
export { readFarmSnapshot } from './farm-snapshot.js';
export * from './totals.js';
export * from './dump.js';
export * from './reuse/earlier-trials.js';
export * from './reuse/looks.js';
export * from './reuse/summary.js';
export * from './reuse/withdrawals.js';
