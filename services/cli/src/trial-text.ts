// One trial, as `show` prints it.

import { fields, type FieldsSelection, type Trial } from '#libs/client/graphql';
import { count, duration, plural } from '#libs/reports/words';
import { explainNoArtifacts, STORED } from './artifacts.js';
import { CHECKED, renderChecks } from './checks.js';
import type { ChangedFile } from './diff-summary.js';
import { alignColumns, formatMoment, wrap } from './layout.js';

const FILES_SHOWN = 20;

export const SHOWN_TRIAL = {
  ...fields('id', 'model', 'agent', 'variant', 'task', 'repetition', 'status', 'statusReason'),
  ...fields('reusedFrom', 'withheld', 'awaitsEvaluation'),
  mainCause: fields('kind', 'code', 'title', 'advice'),
  attempts: {
    ...CHECKED,
    ...fields('id', 'node', 'superseded', 'scripted', 'startedAt', 'ending', 'cause', 'exitCode', 'grade'),
    ...fields('wallMs', 'queuedMs', 'turns', 'promptTokens', 'completionTokens', 'ignoredFiles'),
    rounds: fields('number', 'stage', 'feedback', 'grade'),
    findings: fields('code', 'severity', 'message', 'evidence'),
    artifacts: STORED,
  },
} as const;
export type ShownTrial = FieldsSelection<Trial, typeof SHOWN_TRIAL>;
type ShownAttempt = ShownTrial['attempts'][number];

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines] : [];
}

function describeEnd({ ending, exitCode, cause, grade, superseded }: ShownAttempt): string {
  if (!ending) return superseded ? 'superseded' : 'still running';
  const marks = [
    ending === 'EXITED' ? `EXITED with code ${exitCode ?? 'unknown'}` : ending,
    grade && `graded ${grade}`,
    superseded && 'superseded',
  ];
  return `${marks.filter(Boolean).join(', ')}.${cause ? ` ${cause}` : ''}`;
}

function listFacts({ attempts }: ShownTrial, attempt: ShownAttempt): (string | false | null)[][] {
  const { node, startedAt, scripted, wallMs, turns, promptTokens, completionTokens, rounds } = attempt;
  const place = `${attempts.indexOf(attempt) + 1} of ${attempts.length}`;
  const marks = [
    `${place}, on ${node}, at ${formatMoment(String(startedAt))}`,
    scripted && 'with a scripted model',
    !attempt.scored && attempts.some(({ scored }) => scored) && 'not the one that gave the status',
  ];
  const costs = [
    wallMs !== null && duration(wallMs),
    attempt.queuedMs ? `${duration(attempt.queuedMs)} more waiting for its turn` : null,
    turns !== null && plural(turns, 'turn'),
    promptTokens !== null && `${count(promptTokens)} tokens in`,
    completionTokens !== null && `${count(completionTokens)} tokens out`,
  ];
  const graded = rounds.map(
    ({ number, stage, feedback, grade }) =>
      `${[number, stage, feedback && '(feedback)'].filter(Boolean).join(' ')}: ${grade}`,
  );
  return [
    ['Attempt', marks.filter(Boolean).join(', ')],
    ['Ending', describeEnd(attempt)],
    ['Took', costs.filter(Boolean).join(', ')],
    ['Rounds', graded.join(', ')],
  ];
}

function formatHead(trial: ShownTrial, attempt: ShownAttempt | undefined): string[] {
  const { id, status, statusReason, mainCause, reusedFrom, awaitsEvaluation } = trial;
  const facts = [
    ['Status', awaitsEvaluation ? `${status}, waiting for SWE-bench's evaluator` : status],
    ['Cause', mainCause && [`${mainCause.title}.`, mainCause.advice].filter(Boolean).join(' ')],
    ['Reason', statusReason],
    ['Reuses', reusedFrom],
    ...(attempt ? listFacts(trial, attempt) : []),
  ];
  const known = facts.flatMap(([name, value]) => (value ? [[String(name), value]] : []));
  return [`Trial ${id}`, ...alignColumns(known, '  ')];
}

/** A test's message keeps its own lines. */
function formatChecks(attempt: ShownAttempt): string[] {
  return renderChecks(attempt).map((text) =>
    text.startsWith('    ') ? text.replace(/^(?=.)/gm, '  ') : wrap(text, '  ', '      '),
  );
}

function formatFindings({ findings }: ShownAttempt): string[] {
  return findings.flatMap(({ code, severity, message, evidence }) => [
    `  ${code} (${severity.toLowerCase()})`,
    wrap(message, '    '),
    wrap(`Evidence: ${evidence}`, '    '),
  ]);
}

function formatChanges(files: ChangedFile[] | null, { ignoredFiles }: ShownAttempt): string[] {
  if (!files) return [];
  if (files.length === 0) return ['  None.'];
  const rows = files
    .slice(0, FILES_SHOWN)
    .map(({ path, change, lines }) => [
      change,
      lines ? `+${lines.added} -${lines.removed}` : '',
      `${/\p{Cc}/u.test(path) ? JSON.stringify(path) : path}${ignoredFiles.includes(path) ? ' (did not reach grading)' : ''}`,
    ]);
  const rest = files.length - FILES_SHOWN;
  return [...alignColumns(rows, '  '), ...(rest > 0 ? [`  and ${count(rest)} more, in changes.json`] : [])];
}

export function formatTrial(
  trial: ShownTrial,
  attempt: ShownAttempt | undefined,
  files: ChangedFile[] | null,
): string {
  const head = formatHead(trial, attempt);
  if (!attempt) return [...head, '  No attempt of it has run on this farm.'].join('\n');
  const others = trial.attempts.flatMap((other, index) =>
    other === attempt ? [] : [[String(index + 1), `On ${other.node}: ${describeEnd(other)}`]],
  );
  const names = attempt.artifacts.map(({ name }) => name).join(', ');
  return [
    ...head,
    ...section('Checks', formatChecks(attempt)),
    ...section('Findings', formatFindings(attempt)),
    ...section('Changes', formatChanges(files, attempt)),
    ...section('Other attempts (--attempt N shows one)', alignColumns(others, '  ')),
    ...(names
      ? section('Artifacts (`trialfarm cat TRIAL NAME` prints one)', [wrap(names, '  ')])
      : section('Artifacts', [wrap(explainNoArtifacts(trial.withheld, attempt), '  ')])),
  ].join('\n');
}
