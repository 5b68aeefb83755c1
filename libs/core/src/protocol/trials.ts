import type { PlannedTrial } from '#libs/core/spec';
import type { Finding, Measurements } from './analysis.js';
import type { ArtifactRef } from './artifacts.js';
import type { AttemptFacts } from './attempt-end.js';
import type { Grading } from './grading.js';
import type { PacketResult, ReviewResult } from './review.js';
import type { Ending, Grade, TrialStatus } from './statuses.js';
import type { TestCount, TestCredit } from './tests.js';

export interface TrialResult extends PlannedTrial {
  id: string;
  experimentId: string;
  status: TrialStatus;
  statusReason: string | null;
  /** The id of the earlier trial whose result it takes. */
  reusedFrom: string | null;
  /** It is SKIPPED because `stopEarly` had no need of it. */
  stopped: boolean;
  /** Its task is sealed, so its attempts list no artifacts. */
  withheld: boolean;
  /** Its prediction waits for the report of SWE-bench's evaluator. */
  awaitsEvaluation: boolean;
  attempts: AttemptResult[];
  imported?: Partial<ImportedOutcome>;
}

/** An imported trial has no attempts, but its file may say how it ended. */
interface ImportedOutcome {
  ending: Ending;
  grade: Grade;
  findings: Pick<Finding, 'code' | 'severity'>[];
  stopped: boolean;
}

export interface AttemptResult
  extends AttemptFacts, Pick<Grading, 'checks' | 'rewards' | 'rounds' | 'ignoredFiles'> {
  id: string;
  node: string;
  hardware: string;
  scored: boolean;
  superseded: boolean;
  scripted: boolean | null;
  engine: string;
  modelId: string;
  startedAt: Date;
  endedAt: Date | null;
  ending: Ending | null;
  cause: string | null;
  podFailure: string | null;
  grade: Grade | null;
  tests: TestCount | null;
  testCredit: TestCredit | null;
  gradingCut: boolean;
  /** Its variant shows the agent the output of failed checks. */
  feedbackOutput: boolean;
  findings: Finding[];
  measurements: Measurements | null;
  packet: PacketResult | null;
  reviews: ReviewResult[];
  artifacts: ArtifactRef[];
}
