import {
  ARTIFACT,
  type AttemptEnd,
  type Changes,
  type Finding,
  type GitState,
  type Grading,
  type OverlapRecord,
  type Round,
  type ServedSettings,
} from '#libs/core/protocol';
import type { AgentSpec, ArmModel, Asks, FindingCode } from '#libs/core/spec';
import type { ToolUse, Transcript } from '#libs/analysis/wire';

/** What passed between agent and engine. Every attempt has this much, also one that a fault ended. */
export interface WireEvidence extends Transcript {
  model: ArmModel;
  served: Pick<ServedSettings, 'context' | 'charsPerToken'> & Partial<Pick<ServedSettings, 'fingerprint'>>;
  uses: ToolUse[];
  engineLog: string;
  /** Only from a node with `overlap`. */
  overlap?: OverlapRecord | null;
  /** Where the workspace lay in the sandbox. Null if it may have been moved, and the record does not say where. */
  workdir: string | null;
}

/** What a graded attempt left behind. An audit sees nothing else, so it can be run again at any time. */
export interface Evidence extends WireEvidence {
  agent: AgentSpec;
  prompt: string;
  asks: Asks;
  end: Pick<AttemptEnd, 'ending' | 'exitCode'>;
  changes: Changes;
  /** Null if the repository could not be read. */
  git: GitState | null;
  grading: Grading;
  rounds: Round[];
  /** Marks of the lines that only the hidden tests hold. */
  keyLines: ReadonlySet<string>;
}

export interface Found extends Pick<Finding, 'message' | 'evidence'> {
  /** The model's declaration makes this more than a note. */
  invalid?: boolean;
}

export interface Audit<Seen = Evidence> {
  code: FindingCode;
  /** Its message holds only numbers and the arm's own settings, so it may be shown for a sealed task. */
  quotesNothing?: true;
  /** Null if there is nothing to report. */
  check(evidence: Seen): Found | null;
}

export function atExchange(number: number): string {
  return `${ARTIFACT.wire}, exchange ${number}`;
}

export function excerpt(text: string, maxChars: number = 120): string {
  const line = text
    .slice(0, maxChars * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return `"${line.length > maxChars ? `${line.slice(0, maxChars)}...` : line}"`;
}

export function counted(count: number, one: string, many: string = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function listed(items: string[], shown: number = 5): string {
  const rest = items.length > shown ? ` and ${items.length - shown} more` : '';
  return items.slice(0, shown).join(', ') + rest;
}
