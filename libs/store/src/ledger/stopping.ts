// Carries out `stopEarly` on the queue. The answers themselves are never stored: they follow from the scores.

import { findStopping } from '#libs/analysis/stats';
import { type Arm, armKey, listArms, stopsEarly } from '#libs/core/spec';
import { type FarmSnapshot, findWaveEnd, listDueWaves } from '#libs/scheduling/placement';
import { isArmCancelled } from '#libs/scheduling/steps';
import { type Db, FIRST_REVISION, type Ledger } from './database.js';
import { readCurrentRows } from './derived/current-rows.js';
import type { ExperimentRecord } from './experiments.js';
import { closeManyTrials } from './queue.js';
import { readLooks } from './reuse/looks.js';

const STOPPED = {
  status: 'SKIPPED',
  stopped: true,
  reason: 'Stopped early: every question about its arm has its answer.',
} as const;

/** Skips the trials that no question needs. An attempt that has begun runs to its end, and is kept. */
export async function stopSettledArms(ledger: Ledger, experiment: ExperimentRecord): Promise<void> {
  const { id: experimentId, spec, state, cancelledArms } = experiment;
  if (!stopsEarly(spec) || !['RUNNING', 'PAUSED'].includes(state)) return;
  // The looks first: they are known before the scores that rest on them.
  const looks = await readLooks(ledger, experiment);
  const { rows } = await readCurrentRows(ledger, experimentId, FIRST_REVISION);
  const { needed } = findStopping({ spec, rows, cancelledArms, looks }) ?? {};
  const arms: Arm[] = listArms(spec).filter(
    (arm) => needed?.has(armKey(arm)) && !isArmCancelled(experiment, arm),
  );
  const where = {
    experimentId,
    startedAt: null,
    stage: { not: 'PAPERWORK' as const },
    // What may yet be reused costs no GPU, and its timing must not decide whether an arm is reused whole.
    reuseHold: null,
    trial: { OR: arms },
  };
  await closeManyTrials(ledger, where, STOPPED);
}

/** Opens each wave that is due. False if there was none. The caller holds the queue. */
export async function openDueWaves(db: Db, farm: FarmSnapshot): Promise<boolean> {
  const due = listDueWaves(farm);
  for (const experimentId of due) {
    const where = { experimentId, isLater: true, node: null, reuseHold: null };
    const { _min: first } = await db.openTrial.aggregate({ where, _min: { slot: true } });
    const end = findWaveEnd(experimentId, first.slot ?? 0, farm);
    await db.openTrial.updateMany({
      where: { experimentId, isLater: true, slot: { lt: end } },
      data: { isLater: false },
    });
  }
  return due.length > 0;
}
