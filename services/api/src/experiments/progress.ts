import type { ExperimentRecord } from '#libs/ledger';
import { pause } from '#libs/system';
import type { ExperimentsService } from './experiments.service.js';

const POLL_MS = 500;

/** The experiment now, and again whenever its state or counts change, until it is finished. */
export async function* followProgress(
  experiments: ExperimentsService,
  { id, forViewer }: ExperimentRecord,
  signal: AbortSignal,
): AsyncGenerator<ExperimentRecord, void> {
  for (let lastSeen = ''; !signal.aborted; await pause(POLL_MS, signal)) {
    const experiment = await experiments.get(id, forViewer);
    const { state, finished } = experiment;
    const seen = JSON.stringify([
      state,
      finished,
      await experiments.counts(experiment),
      await experiments.stateReason(experiment),
    ]);
    if (seen !== lastSeen) yield experiment;
    if (finished) return;
    lastSeen = seen;
  }
}
