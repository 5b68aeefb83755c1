import { group } from 'd3-array';
import type { Warning } from '#libs/analysis/stats';
import { inWords } from './numbers.js';

const HEADINGS: Record<string, string> = {
  SCRIPTED: 'Not from a real model',
  IMPORTED: 'Not run or audited here',
  PROTOCOL_DRIFT: 'Not all run alike',
  SERVED_DIFFERENTLY: 'Not served alike',
  MIXED_HARDWARE: 'Not from like hardware',
  SPILLED: 'Not all on the GPU',
  MIXED_PROTOCOL: 'Not all from one run',
  SHARED_ENGINE: 'Not timed alone',
  OVERLAP_DISTURBED: 'Disturbed by other attempts',
  WARM_CACHE: 'Not timed from a cold start',
  LARGER_CONTEXT: 'Not held to the declared context',
  SANDBOX_LIMITED: 'Not in a full sandbox',
  RETRIED: 'Not all first tries',
  SELF_GRADED: 'Not graded independently',
  UNGUARDED: 'Not proof against cheating',
  SCORER_GUIDED: 'Not unaided',
  TEST_OUTPUT_SHOWN: 'Not on unseen tests',
  HOST_ENVIRONMENT: "Not in the tasks' own images",
  MODEL_LABELLED: 'Not reviewed by a person',
  BEFORE_REVIEW: 'Not reviewed yet',
  AMENDED: 'Not as first recorded',
  PREFLIGHT_OVERRIDDEN: 'Not cleared by preflight',
  HOLDOUT_DEMOTED: 'Not from a holdout',
  STOPPED_EARLY: 'Not run to the end',
  ARM_CANCELLED: 'Not run as planned',
  REUSED: 'Not all run here',
  WEIGHTS_UNVERIFIED: 'Not known to be the same model',
  SAMPLED: 'Not every task',
  REPEATED_SPEC: 'Not the only run',
  RERUN: 'Not a whole experiment',
  REVIEWERS: 'Not trials of a task',
};

/** What a result with this warning is not. */
export function titleWarning(code: string): string {
  return HEADINGS[code] ?? inWords(code);
}

export interface Limitation {
  code: string;
  message: string;
  /** Empty if it concerns them all. */
  arms: string[];
}

/** Each warning of the arms once. */
export function listLimitations(arms: { name: string; cell: { warnings: Warning[] } }[]): Limitation[] {
  const all = arms.flatMap(({ name, cell }) => cell.warnings.map((warning) => ({ ...warning, name })));
  return [...group(all, ({ code, message }) => `${code} ${message}`).values()].flatMap((alike) =>
    alike[0] ? { ...alike[0], arms: alike.length < arms.length ? alike.map(({ name }) => name) : [] } : [],
  );
}
