import { type Finding, type Severity, WITHHELD } from '#libs/core/protocol';
import { type ExperimentSpec, type FindingCode, FINDINGS } from '#libs/core/spec';
import type { Audit, Evidence, Found, WireEvidence } from './audit.js';
import { announcedAndStopped } from './audits/announced-and-stopped.js';
import { askedQuestion } from './audits/asked-question.js';
import { compacted } from './audits/compacted.js';
import { compactionSkipped } from './audits/compaction-skipped.js';
import { editsNotRun } from './audits/edits-not-run.js';
import { emptyExit } from './audits/empty-exit.js';
import { filesLeftOut } from './audits/files-left-out.js';
import { falseCompletion } from './audits/false-completion.js';
import { leftoverFiles } from './audits/leftover-files.js';
import { loopInReply } from './audits/loop-in-reply.js';
import { modelRenamed } from './audits/model-renamed.js';
import { noReadme } from './audits/no-readme.js';
import { notCommitted } from './audits/not-committed.js';
import { reasoningDropped } from './audits/reasoning-dropped.js';
import { repeatedCommand } from './audits/repeated-command.js';
import { riskyCommand } from './audits/risky-command.js';
import { sandboxRefused } from './audits/sandbox-refused.js';
import { systemPromptChurn } from './audits/system-prompt-churn.js';
import { toolCallAsText } from './audits/tool-call-as-text.js';
import { workInReply } from './audits/work-in-reply.js';
import { ANSWER_AUDITS, ENGINE_AUDITS } from './engine-audits.js';
import { GRADING_AUDITS } from './grading-audits.js';

type Severities = ExperimentSpec['findings'];

const WIRE_AUDITS: Audit<WireEvidence>[] = [
  ...ENGINE_AUDITS,
  reasoningDropped,
  modelRenamed,
  compacted,
  systemPromptChurn,
  toolCallAsText,
  repeatedCommand,
  loopInReply,
  riskyCommand,
  sandboxRefused,
];

const WORK_AUDITS: Audit[] = [
  ...ANSWER_AUDITS,
  emptyExit,
  filesLeftOut,
  askedQuestion,
  announcedAndStopped,
  workInReply,
  editsNotRun,
  falseCompletion,
  notCommitted,
  noReadme,
  leftoverFiles,
  ...GRADING_AUDITS,
  compactionSkipped,
];

export function buildFinding(
  code: FindingCode,
  { invalid, ...found }: Found,
  severities: Severities,
): Finding {
  const severity = severities[code] ?? (invalid ? 'invalid' : FINDINGS[code].severity);
  return { code, severity: severity.toUpperCase() as Severity, ...found };
}

function run<Seen>(audits: Audit<Seen>[], evidence: Seen, severities: Severities): Finding[] {
  return audits.flatMap((rule) => {
    const found = rule.check(evidence);
    return found ? [buildFinding(rule.code, found, severities)] : [];
  });
}

/** For an attempt that is not graded. */
export function auditWire(evidence: WireEvidence, severities: Severities = {}): Finding[] {
  return run(WIRE_AUDITS, evidence, severities);
}

export function audit(evidence: Evidence, severities: Severities = {}): Finding[] {
  return [...auditWire(evidence, severities), ...run(WORK_AUDITS, evidence, severities)];
}

const QUOTE_NOTHING: string[] = [...WIRE_AUDITS, ...WORK_AUDITS].flatMap(({ code, quotesNothing }) =>
  quotesNothing ? code : [],
);

/** A finding about a sealed task, without what could give the task away. */
export function withhold(finding: Finding, note: string = WITHHELD): Finding {
  return QUOTE_NOTHING.includes(finding.code) ? finding : { ...finding, message: note };
}
