import type { AttemptEnd, Changes, Exchange, Finding, Grading, Severity } from '#libs/protocol';
import type { AgentSpec } from '#libs/spec';

/** What an attempt left behind. An audit sees nothing else, so it can be run again at any time. */
export interface Evidence {
  agent: AgentSpec;
  end: Pick<AttemptEnd, 'ending' | 'exitCode'>;
  /** In the order of arrival. */
  exchanges: Omit<Exchange, 'request' | 'response'>[];
  changes: Changes;
  grading: Grading;
}

export interface Audit {
  code: string;
  severity: Severity;
  /** Null if there is nothing to report. */
  check(evidence: Evidence): Pick<Finding, 'message' | 'evidence'> | null;
}
