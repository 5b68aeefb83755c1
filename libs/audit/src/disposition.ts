import type { Ending } from '#libs/protocol';
import type { ExperimentSpec } from '#libs/spec';

export const ENGINE_FAULT_RETRIES = 2;
export const INTERRUPTIONS_TO_BENCH = 3;

export interface EndedAttempt {
  ending: Ending;
  node: string;
  byShutdown: boolean;
  /** False if the engine failed before the agent could start, which leaves no work to score. */
  agentRan: boolean;
}

export type Disposition = 'grade' | 'retry' | 'bench' | 'errored' | 'skipped';

/**
 * What follows a trial's latest attempt, given all that have ended, oldest first. What the model did
 * is graded; only what the farm did is retried.
 */
export function dispositionOf(
  attempts: EndedAttempt[],
  policy: Pick<ExperimentSpec, 'onEngineFault'>,
): Disposition {
  const last = attempts.at(-1);
  switch (last?.ending) {
    case undefined:
      return 'retry';
    case 'CANCELLED':
      return 'skipped';
    case 'INTERRUPTED': {
      const streakStart = attempts.findLastIndex(
        ({ ending, node }) => ending !== 'INTERRUPTED' || node !== last.node,
      );
      const deaths = attempts.slice(streakStart + 1).filter(({ byShutdown }) => !byShutdown);
      return deaths.length >= INTERRUPTIONS_TO_BENCH ? 'bench' : 'retry';
    }
    case 'ENGINE_FAULT': {
      if (policy.onEngineFault === 'score' && last.agentRan) return 'grade';
      const faults = attempts.filter(({ ending }) => ending === 'ENGINE_FAULT');
      return faults.length > ENGINE_FAULT_RETRIES ? 'errored' : 'retry';
    }
    default:
      return 'grade';
  }
}
