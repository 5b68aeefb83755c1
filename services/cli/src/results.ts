import type { ReviewSummary, ReviewTally } from '#libs/analysis/review';
import {
  describeBest,
  describeCellEnergy,
  describeSavings,
  ENERGY_NOTE,
  fraction,
  intervalNote,
  listMarks,
  reviewNotice,
  reviewTables,
  unscored,
} from '#libs/reports/words';
import type { Arm, Scope } from '#libs/core/spec';
import {
  findContrasts,
  describeGate,
  type Gate,
  MAX_ARMS_COMPARED,
  percent,
  type Split,
} from '#libs/analysis/stats';
import { listNextSteps } from './next-steps.js';
import { MAX_GRID, type Results, type ShownMatrix, TIES_SHOWN } from './results-query.js';
import { type ArmColumns, buildArmColumns } from './sweep-text.js';
import { table } from './terminal.js';

/** Writes the arm of a cell, by the cell's index. */
function armWriter({ cells }: ShownMatrix): (row: string[], index: number) => string {
  const namesVariant = cells.some(({ row }) => row[2] !== 'default');
  return (row, index) => {
    const scripted = cells[index]?.warnings.some(({ code }) => code === 'SCRIPTED');
    return row.slice(0, namesVariant ? 3 : 2).join(' / ') + (scripted ? ' (scripted)' : '');
  };
}

function taskGrid({ rows, columns, cells }: ShownMatrix, arms: ArmColumns): string[] {
  if (rows.length > MAX_GRID.tasks || columns.length > MAX_GRID.arms) return [];
  const text = (task: string, arm: string[]): string => {
    const cell = cells.find(({ row, column }) => row[0] === task && column.join('/') === arm.join('/'));
    return cell
      ? [fraction(cell.counts), unscored(cell.counts, cell.stopped)].filter(Boolean).join(', ')
      : '';
  };
  const lines = rows.map(([task = '']) => [task, ...columns.map((arm) => text(task, arm))]);
  // An arm's labels stand under its name, and their names over the tasks.
  return [
    table(
      [
        ['task', ...arms.head.map((label) => `  ${label}:`)].join('\n'),
        ...arms.rows.map((arm) => arm.join('\n')),
      ],
      lines,
    ),
  ];
}

function armTable({ cells }: ShownMatrix, arms: ArmColumns): string {
  const lines = cells.map(({ counts, rate, interval, tier, stopped }) => ({
    accepted: fraction(counts),
    rate: rate === null ? '-' : percent(rate),
    '95% interval*': interval ? `${percent(interval.low)} to ${percent(interval.high)}` : '-',
    invalid: String(counts.invalid),
    errored: String(counts.errored),
    ...(cells.some((cell) => cell.counts.skipped > cell.stopped) && {
      skipped: String(counts.skipped - stopped),
    }),
    ...(cells.some((cell) => cell.stopped > 0) && { stopped: String(stopped) }),
    ...(cells.some((cell) => cell.tier !== null) && { tier: tier ?? '-' }),
  }));
  return table(
    ['arm', ...arms.head, ...Object.keys(lines[0] ?? {})],
    lines.map((line, index) => [...(arms.rows[index] ?? []), ...Object.values(line)]),
  );
}

function energyLines({ cells }: Results['matrix'], labels: string[]): string[] {
  if (cells.every(({ energyScopes }) => energyScopes.length === 0)) return [];
  const lines = cells.map((cell, index) => {
    const why = cell.counts.accepted === 0 ? 'no trial was accepted' : 'not measured in every trial';
    return `  ${labels[index]}: ${describeCellEnergy(cell) ?? why}`;
  });
  return ['Energy for each accepted trial:', ...lines, `  ${ENERGY_NOTE}`];
}

/** Each distinct cause once, with a trial that shows it. */
function causes({ errored, invalid }: Results): string[] {
  const examples = new Map<string, string>();
  for (const { id, statusReason } of errored.nodes) examples.set(`ERRORED: ${statusReason}`, id);
  for (const { id, statusReason, attempts } of invalid.nodes) {
    if (statusReason) examples.set(`INVALID: ${statusReason}`, id);
    for (const { code, severity, message } of attempts.flatMap(({ findings }) => findings)) {
      if (severity === 'INVALID') examples.set(`${code}: ${message}`, id);
    }
  }
  return [...examples].map(([cause, id]) => `${cause}\n  as in ${id}`);
}

function endingLines({ cells }: ShownMatrix, labels: string[]): string[] {
  const lines = cells.flatMap(({ outcomes }, index) => {
    const listed = outcomes.flatMap(({ ending, grade, trials }) =>
      ending === 'EXITED' ? [] : `${ending}${grade ? ` (${grade})` : ''} in ${trials}`,
    );
    return listed.length > 0 ? `  ${labels[index]}: ${listed.join(', ')}` : [];
  });
  return lines.length > 0 ? ['Trials that the agent did not end itself:', ...lines] : [];
}

function findingLines({ cells }: ShownMatrix, labels: string[]): string[] {
  const lines = cells.flatMap(({ findings }, index) => {
    const listed = findings.map(
      ({ code, severity, trials }) =>
        `${code}${severity === 'NOTE' ? '' : ` (${severity.toLowerCase()})`} in ${trials}`,
    );
    return listed.length > 0 ? `  ${labels[index]}: ${listed.join(', ')}` : [];
  });
  return lines.length > 0 ? ['Findings, with the number of trials:', ...lines] : [];
}

/** Each warning once, with the arms that it concerns unless that is all of them. */
function warningLines({ cells }: ShownMatrix, labels: string[]): string[] {
  const arms = new Map<string, string[]>();
  for (const [index, { warnings }] of cells.entries())
    for (const { code, message } of warnings)
      arms.set(`${code}: ${message}`, [...(arms.get(`${code}: ${message}`) ?? []), labels[index] ?? '']);
  return [...arms].map(([text, named]) =>
    named.length === cells.length || named.length > MAX_GRID.arms ? text : `${text} [${named.join('; ')}]`,
  );
}

function tieLines({ ties, matrix }: Results, labels: string[]): string[] {
  if (!ties)
    return [
      `Over ${MAX_ARMS_COMPARED} arms are too many to search for ties. A higher rate may be luck: see the intervals.`,
    ];
  if (ties.length === 0) return [];
  const nameOf = ({ model, agent, variant }: Arm): string =>
    labels[matrix.rows.findIndex((row) => row.join('/') === [model, agent, variant].join('/'))] ?? model;
  const named = ties
    .slice(0, TIES_SHOWN)
    .map(({ first, second }) => `${nameOf(first)} and ${nameOf(second)}`);
  const rest = ties.length > TIES_SHOWN ? `; and ${ties.length - TIES_SHOWN} more in the report` : '';
  const namesIn = (led: Split[]): string =>
    led
      .slice(0, TIES_SHOWN)
      .map(({ name }) => name)
      .join(', ');
  const sentences = findContrasts(ties)
    .slice(0, TIES_SHOWN)
    .map(
      ({ first, second, by, leads }) =>
        `  By ${by}, ${nameOf(first)} leads on ${namesIn(leads[0])}, and ${nameOf(second)} on ${namesIn(leads[1])}.`,
    );
  return [`These trials cannot tell apart: ${named.join('; ')}${rest}.`, ...sentences];
}

function reviewLines({ review: given, matrix }: Results, labels: string[]): string[] {
  // The schema has the kinds of defect as plain text.
  const review = given as ReviewSummary | null;
  if (!review) return [];
  const tables = reviewTables(
    review,
    labels.map((label, index) => [label, (matrix.cells[index]?.review ?? null) as ReviewTally | null]),
  );
  return [
    `Blind review. ${reviewNotice(review)}`,
    ...tables.flatMap(({ title, head, rows }) => [
      `${title}:`,
      table(
        head,
        rows.map((row) => row.map(String)),
      ),
    ]),
  ];
}

function decisionLines(decision: Results['decisions'][number]): string[] {
  const { name, outcome, summary, gates, comparison } = decision;
  return [
    `\nDecision ${name}: ${outcome} (${listMarks({ ...decision, scope: decision.scope as Scope }).join(', ')})`,
    summary,
    table(
      ['gate', 'needs', 'observed', ''],
      (gates as Gate[])
        .map(describeGate)
        .map(({ what, needs, seen, verdict }) => [what, needs, seen, verdict]),
    ),
    `${comparison.validPairs} valid pairs, ${comparison.invalidPairs} invalid.`,
    ...comparison.warnings.map(({ code, message }) => `${code}: ${message}`),
  ];
}

/** `grid` takes the place of the tasks' own. */
export function renderResults(results: Results, grid?: string[]): string {
  const { id, state, revision, matrix, byTask, decisions } = results;
  const nameOf = armWriter(matrix);
  const labels = matrix.cells.map(({ row }, index) => nameOf(row, index));
  const arms = buildArmColumns(results, nameOf);
  const review = reviewLines(results, labels);
  const reviewLeads = matrix.cells.some(({ warnings }) =>
    warnings.some(({ code }) => code === 'SELF_GRADED'),
  );
  const lines = [
    `Experiment ${id}: ${state}${revision > 1 || results.askedRevision ? `, revision ${revision}` : ''}`,
    ...(reviewLeads ? review : []),
    ...(grid ?? (byTask ? taskGrid(byTask, arms) : [])),
    armTable(matrix, arms),
    `* ${intervalNote(matrix.cells)} A rate is accepted / (accepted + rejected).`,
    ...(reviewLeads ? [] : review),
    ...tieLines(results, labels),
    ...energyLines(matrix, labels),
    ...endingLines(matrix, labels),
    ...findingLines(matrix, labels),
    ...warningLines(matrix, labels),
    ...causes(results),
  ];
  const decided = decisions.flatMap(decisionLines).filter((line) => !lines.includes(line));
  const { best, savings, counts } = results;
  const saved = describeSavings(savings, counts.planned);
  return [
    ...lines,
    ...decided,
    ...(best ? [`\nBest arm: ${describeBest(best)}`] : []),
    ...(saved ? [`\n${saved}`] : []),
    ...(savings.stopped > 0 ? [`To run the stopped trials too: trialfarm finish ${id}`] : []),
    ...listNextSteps(results),
  ].join('\n');
}
