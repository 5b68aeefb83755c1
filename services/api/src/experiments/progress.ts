import type { ExperimentView } from '#libs/store/ledger';
import type { ExperimentsService } from './experiments.service.js';

/** The experiment now, and again whenever its state or counts change. Unless it is endless, it ends once the experiment is finished. */
export async function* followProgress(
  experiments: ExperimentsService,
  { id, readOnly }: ExperimentView,
  endless: boolean,
  signal: AbortSignal,
): AsyncGenerator<ExperimentView, void> {
  for (let lastSeen = ''; !signal.aborted;) {
    const experiment = await experiments.poll(id, readOnly);
    if (!experiment) return;
    const { state, finished, amendments, reviews } = experiment;
    const seen = JSON.stringify([
      state,
      finished,
      endless && [...amendments, ...reviews].map((change) => change.finished),
      await experiments.counts(experiment),
      await experiments.stateReason(experiment),
    ]);
    if (seen !== lastSeen) yield experiment;
    if (finished && !endless) return;
    lastSeen = seen;
  }
}
