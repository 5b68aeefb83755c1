import type {
  ArtifactRef,
  CheckResult,
  Ending,
  Finding,
  Grade,
  Measurements,
  Rewards,
  RoundGrade,
  TrialStatus,
} from './results.js';
import type { PacketResult, ReviewResult } from './review.js';
import type { TelemetrySummary } from './telemetry.js';

export interface TrialResult {
  id: string;
  experimentId: string;
  model: string;
  agent: string;
  variant: string;
  task: string;
  repetition: number;
  node: string | null;
  status: TrialStatus;
  statusReason: string | null;
  /** Its task is sealed, so its attempts list no artifacts. */
  withheld: boolean;
  /** Its prediction waits for the report of SWE-bench's evaluator. */
  awaitsEvaluation: boolean;
  attempts: AttemptResult[];
}

export interface AttemptResult {
  id: string;
  node: string;
  hardware: string;
  scored: boolean;
  superseded: boolean;
  scripted: boolean | null;
  engine: string;
  modelId: string;
  engineBuild: string | null;
  context: number | null;
  telemetry: TelemetrySummary | null;
  startedAt: Date;
  endedAt: Date | null;
  ending: Ending | null;
  cause: string | null;
  podFailure: string | null;
  exitCode: number | null;
  wallMs: number | null;
  turns: number | null;
  promptTokens: number | null;
  completionTokens: number | null;
  grade: Grade | null;
  checks: CheckResult[];
  rewards: Rewards | null;
  rounds: RoundGrade[];
  ignoredFiles: string[];
  findings: Finding[];
  measurements: Measurements | null;
  packet: PacketResult | null;
  reviews: ReviewResult[];
  artifacts: ArtifactRef[];
}
