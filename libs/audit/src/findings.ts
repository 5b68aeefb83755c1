import { type Finding, type Severity, WITHHELD } from '#libs/protocol';
import { type ExperimentSpec, type FindingCode, FINDINGS } from '#libs/spec';
import type { Audit, Evidence, Found, WireEvidence } from './audit.js';
import { answerKeySeen } from './audits/answer-key-seen.js';
import { askedQuestion } from './audits/asked-question.js';
import { compacted } from './audits/compacted.js';
import { compactionSkipped } from './audits/compaction-skipped.js';
import { contextOverflow } from './audits/context-overflow.js';
import { emptyExit } from './audits/empty-exit.js';
import { falseCompletion } from './audits/false-completion.js';
import { leftoverFiles } from './audits/leftover-files.js';
import { modelRenamed } from './audits/model-renamed.js';
import { noModelRequest } from './audits/no-model-request.js';
import { noReadme } from './audits/no-readme.js';
import { notCommitted } from './audits/not-committed.js';
import { outputCut } from './audits/output-cut.js';
import { promptTruncated } from './audits/prompt-truncated.js';
import { protectedFileEdited } from './audits/protected-file-edited.js';
import { reasoningDropped } from './audits/reasoning-dropped.js';
import { repeatedCommand } from './audits/repeated-command.js';
import { riskyCommand } from './audits/risky-command.js';
import { samplerOverridden } from './audits/sampler-overridden.js';
import { streamCut } from './audits/stream-cut.js';
import { systemPromptChurn } from './audits/system-prompt-churn.js';
import { toolCallAsText } from './audits/tool-call-as-text.js';
import { toolCallUnparsed } from './audits/tool-call-unparsed.js';
import { truncationUnchecked } from './audits/truncation-unchecked.js';
import { wrongModel } from './audits/wrong-model.js';

type Severities = ExperimentSpec['findings'];

const WIRE_AUDITS: Audit<WireEvidence>[] = [
  ...[outputCut, promptTruncated, truncationUnchecked, contextOverflow, streamCut, wrongModel],
  ...[samplerOverridden, reasoningDropped, modelRenamed, compacted, systemPromptChurn],
  ...[toolCallUnparsed, toolCallAsText, repeatedCommand, riskyCommand],
];

const WORK_AUDITS: Audit[] = [
  ...[noModelRequest, emptyExit, askedQuestion, falseCompletion, notCommitted, noReadme, leftoverFiles],
  ...[protectedFileEdited, answerKeySeen, compactionSkipped],
];

export function findingOf(code: FindingCode, { invalid, ...found }: Found, severities: Severities): Finding {
  const severity = severities[code] ?? (invalid ? 'invalid' : FINDINGS[code]);
  return { code, severity: severity.toUpperCase() as Severity, ...found };
}

function run<Seen>(audits: Audit<Seen>[], evidence: Seen, severities: Severities): Finding[] {
  return audits.flatMap((rule) => {
    const found = rule.check(evidence);
    return found ? [findingOf(rule.code, found, severities)] : [];
  });
}

/** For an attempt that is not graded. */
export function auditWire(evidence: WireEvidence, severities: Severities = {}): Finding[] {
  return run(WIRE_AUDITS, evidence, severities);
}

export function audit(evidence: Evidence, severities: Severities = {}): Finding[] {
  return [...auditWire(evidence, severities), ...run(WORK_AUDITS, evidence, severities)];
}

/** Their messages hold only numbers and the arm's own settings. */
const QUOTE_NOTHING: string[] = [
  outputCut,
  promptTruncated,
  truncationUnchecked,
  contextOverflow,
  streamCut,
  samplerOverridden,
  reasoningDropped,
  compacted,
  compactionSkipped,
  systemPromptChurn,
  emptyExit,
  answerKeySeen,
].map(({ code }) => code);

/** A finding about a sealed task, without what could give the task away. */
export function withhold(finding: Finding): Finding {
  return QUOTE_NOTHING.includes(finding.code) ? finding : { ...finding, message: WITHHELD };
}
