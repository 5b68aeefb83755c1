import { percent } from '#libs/analysis/stats';
import { type Failures, fields, type FieldsSelection } from '#libs/client/graphql';
import { count, plural } from '#libs/reports/words';
import { connect, queryExperiment } from '../connect.js';
import type { NameOptions } from '../definitions/looking.js';
import type { RevisionOptions } from '../definitions/results.js';
import { resolveExperiment } from '../ids.js';
import { alignColumns, shorten, wrap } from '../layout.js';
import { printResult } from '../terminal.js';

const SHOWN = { names: 8, tests: 8, reasons: 3, messageChars: 120, reasonChars: 600 };
const LABEL_WIDTH = 10;

const TALLY = fields('name', 'trials');
const FAILURES = {
  ...fields('planned', 'accepted', 'unfinished'),
  groups: {
    ...fields('trials', 'examples', 'trialsRead', 'testsOmitted'),
    cause: fields('kind', 'code', 'title', 'advice'),
    checks: TALLY,
    findings: TALLY,
    tasks: TALLY,
    arms: TALLY,
    tests: fields('task', 'check', 'name', 'trials', 'trialId', 'message'),
    reasons: fields('text', 'trials', 'trialId'),
  },
};
type Explained = FieldsSelection<Failures, typeof FAILURES>;
type Group = Explained['groups'][number];

export interface WhyOptions extends NameOptions, RevisionOptions {
  examples?: number;
}

const UNDER_LABEL = ' '.repeat(2 + LABEL_WIDTH);

/** The lines come indented, and the label takes the place of the first one's indent. */
function labelled(label: string, lines: string[]): string[] {
  return lines.map((line, index) =>
    index === 0 ? `  ${label.padEnd(LABEL_WIDTH)}${line.slice(UNDER_LABEL.length)}` : line,
  );
}

/** A group of one trial needs no counts. No line may break at the NUL. */
function counted(text: string, trials: number, group: Group): string {
  return group.trials > 1 ? `${text}\0(${count(trials)})` : text;
}

function formatTally(tally: Group['tasks'], group: Group): string[] {
  if (tally.length === 0) return [];
  const named = tally.slice(0, SHOWN.names).map(({ name, trials }) => counted(name, trials, group));
  const rest = tally.length > SHOWN.names ? [`and ${count(tally.length - SHOWN.names)} more`] : [];
  return [wrap([...named, ...rest].join(', '), UNDER_LABEL)];
}

function formatTests(group: Group): string[] {
  const { tests, testsOmitted } = group;
  const lines = tests
    .slice(0, SHOWN.tests)
    .flatMap(({ task, name, trials, message }) => [
      wrap(counted(`${task}: ${shorten(name, SHOWN.reasonChars)}`, trials, group), UNDER_LABEL),
      ...(message ? [wrap(shorten(message, SHOWN.messageChars), `${UNDER_LABEL}    `)] : []),
    ]);
  if (tests.length > SHOWN.tests)
    lines.push(`${UNDER_LABEL}and more: narrow them with --task, or see --json`);
  if (testsOmitted > 0)
    lines.push(`${UNDER_LABEL}${plural(testsOmitted, 'failure')} with no name: withheld, or cut`);
  return lines;
}

function formatReasons(group: Group): string[] {
  const lines = group.reasons
    .slice(0, SHOWN.reasons)
    .map(({ text, trials }) => wrap(counted(shorten(text, SHOWN.reasonChars), trials, group), UNDER_LABEL));
  return group.reasons.length > SHOWN.reasons ? [...lines, `${UNDER_LABEL}and more: see --json`] : lines;
}

function formatGroup(group: Group): string[] {
  const { cause, trials, trialsRead, checks, tasks, arms, findings, examples, tests, reasons } = group;
  const isSample = trialsRead < trials && tests.length + reasons.length + group.testsOmitted > 0;
  const sampleNote = `Tests and reasons are counted over ${count(trialsRead)} of these trials.`;
  const shortArms = arms.map((arm) => ({ ...arm, name: arm.name.replace(/\/default$/, '') }));
  return [
    '',
    `${cause.title}: ${plural(trials, 'trial')}`,
    ...labelled('Arms', formatTally(shortArms, group)),
    ...labelled('Tasks', formatTally(tasks, group)),
    ...labelled('Checks', formatTally(checks, group)),
    ...labelled('Tests', formatTests(group)),
    ...labelled('Reasons', formatReasons(group)),
    ...labelled('Note', isSample ? [wrap(sampleNote, UNDER_LABEL)] : []),
    ...labelled('Findings', formatTally(findings, group)),
    ...labelled('Advice', cause.advice ? [wrap(cause.advice, UNDER_LABEL)] : []),
    '  Examples',
    ...examples.map((id) => `    ${id}`),
  ];
}

function formatFailures(subject: string, { planned, accepted, unfinished, groups }: Explained): string {
  const ended = planned - unfinished;
  const failed = ended - accepted;
  const waiting =
    unfinished > 0 ? ` ${count(unfinished)} more ${unfinished === 1 ? 'has' : 'have'} yet to end.` : '';
  if (planned === 0) return wrap(`${subject}: no trial fits.`);
  if (ended === 0) return wrap(`${subject}: no trial has ended yet.`);
  if (failed === 0) return wrap(`${subject}: nothing failed, in ${plural(ended, 'trial')}.${waiting}`);
  const digits = count(groups[0]?.trials ?? 0).length;
  const overview = groups.map(({ trials, cause }) => [
    count(trials).padStart(digits),
    percent(trials / failed).padStart('00.0%'.length),
    cause.title,
  ]);
  return [
    wrap(
      `${subject}: ${count(failed)} of ${plural(ended, 'trial')} ${failed === 1 ? 'is' : 'are'} not accepted.${waiting}`,
    ),
    ...(groups.length > 1 ? ['', ...alignColumns(overview, '  ')] : []),
    ...groups.flatMap(formatGroup),
    '',
    `${failed > groups.length ? 'In brackets: the number of trials. ' : ''}To read a trial: trialfarm show TRIAL`,
  ]
    .join('\n')
    .replaceAll('\0', ' ');
}

export async function why(text: string, options: WhyOptions): Promise<void> {
  const { model, agent, variant, task, examples, revision } = options;
  const client = await connect();
  const id = await resolveExperiment(client, text);
  const filter = { model, agent, variant, task };
  const { failures } = await queryExperiment(client, id, {
    failures: { __args: { ...filter, examples, revision }, ...FAILURES },
  });
  const narrowed = Object.entries({ ...filter, revision }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name} ${value}`,
  );
  printResult(options, { id, ...failures }, formatFailures([id, ...narrowed].join(', '), failures));
}
