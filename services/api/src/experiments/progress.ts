import type { ExperimentRecord } from '#libs/ledger';
import { pause } from '#libs/system';
import type { ExperimentsService } from './experiments.service.js';

const POLL_MS = 500;

/** The experiment now, and again whenever its state or counts change, until it is finished. */
export function followProgress(
  experiments: ExperimentsService,
  id: string,
): AsyncIterableIterator<ExperimentRecord> {
  // Not a generator: one of those would see that its subscriber has left only at the next change.
  const ending = new AbortController();
  let lastSeen = '';
  return {
    async next(): Promise<IteratorResult<ExperimentRecord>> {
      for (; !ending.signal.aborted; await pause(POLL_MS, ending.signal)) {
        const experiment = await experiments.get(id);
        const { state, finished } = experiment;
        const seen = JSON.stringify([
          state,
          finished,
          await experiments.counts(experiment),
          await experiments.stateReason(experiment),
        ]);
        if (seen === lastSeen) continue;
        lastSeen = seen;
        if (finished) ending.abort();
        return { done: false, value: experiment };
      }
      return { done: true, value: undefined };
    },
    async return(): Promise<IteratorResult<ExperimentRecord>> {
      ending.abort();
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator](): AsyncIterableIterator<ExperimentRecord> {
      return this;
    },
  };
}
