import { group } from 'd3-array';
import { summariseReviews, tallyReviews } from '#libs/analysis/review';
import { armKey } from '#libs/core/spec';
import { computeSavings, describeGate, percent, type StatedDecision } from '#libs/analysis/stats';
import {
  CREDIT_NOTE,
  describeBest,
  describeCellEnergy,
  describeSavings,
  ENERGY_NOTE,
  fraction,
  intervalNote,
  intervalText,
  inWords,
  type Limitation,
  listLimitations,
  listMarks,
  plural,
  reviewNotice,
  reviewTables,
  unscored,
} from '#libs/reports/words';
import { causeOf } from '../failures.js';
import { labelCells, listLabelColumns } from '../labels.js';
import { buildGrid } from '../layout.js';
import { armsIn, cellsBy, type ShownArm, type ReportData } from '../report-data.js';
import { summariseCredit } from '../tests.js';
import { gridBlocks, sweepBlocks } from './markdown-factors.js';
import { escaped, tableOf } from './markdown-text.js';

function bullets(lines: string[]): string {
  return lines.map((text) => `- ${escaped(text)}`).join('\n');
}

function decisionBlocks(decision: StatedDecision): string[] {
  const { name, outcome, summary, gates, comparison } = decision;
  return [
    `## Decision ${escaped(name)}: ${inWords(outcome).toLowerCase()}`,
    `Result: ${escaped(summary)}`,
    tableOf(
      ['Gate', 'Needs', 'Observed', 'Verdict'],
      gates.map(describeGate).map(({ what, needs, seen, verdict }) => [what, needs, seen, verdict]),
    ),
    bullets([
      `${plural(comparison.validPairs, 'valid pair')}, ${comparison.invalidPairs} invalid; ${listMarks(decision).join(', ')}.`,
      ...comparison.warnings.map(({ code, message }) => `${code}: ${message}`),
    ]),
  ];
}

function breakdown(data: ReportData, arms: ShownArm[], factor: 'tag' | 'task'): string[] {
  const rows = [...cellsBy(data, factor)].map(([level, cells]) => [
    level,
    ...arms.map((arm) => {
      const { counts, stopped } = cells.get(armKey(arm)) ?? {};
      return counts ? [fraction(counts), unscored(counts, stopped)].filter(Boolean).join(', ') : '';
    }),
  ]);
  return [`## By ${factor}`, tableOf([inWords(factor.toUpperCase()), ...arms.map(({ name }) => name)], rows)];
}

function limitationText({ code, message, arms }: Limitation): string {
  return `${code}: ${message}${arms.length > 0 ? ` Arms: ${arms.join(', ')}.` : ''}`;
}

function creditBlocks(data: ReportData, arms: ShownArm[]): string[] {
  const summary = summariseCredit(data, arms);
  if (summary === null) return [];
  if (typeof summary === 'string') return ['## Partial credit', summary];
  const rows = summary.arms.map(({ name, cell: { rate, interval } }) => [
    name,
    rate === null ? '' : percent(rate),
    interval ? intervalText(interval) : '',
  ]);
  return [
    '## Partial credit',
    tableOf(['Arm', 'Mean credit', '95% interval'], rows),
    CREDIT_NOTE,
    ...(summary.limitations.length > 0 ? [bullets(summary.limitations.map(limitationText))] : []),
  ];
}

function energyBlocks(arms: ShownArm[]): string[] {
  const rows = arms.map(({ name, cell }) => [name, describeCellEnergy(cell) ?? '']);
  return rows.some(([, energy]) => energy)
    ? ['## Energy', tableOf(['Arm', 'Per accepted trial'], rows), ENERGY_NOTE]
    : [];
}

function causeBlocks({ importedFrom }: ReportData, arms: ShownArm[]): string[] {
  const rows = arms.map(({ name, cell }) => [
    name,
    [...group(cell.trials, causeOf)]
      .map(([cause, { length }]) => `${cause}: ${length}`)
      .sort()
      .join('; '),
    cell.findings.map(({ code, trials }) => `${code}: ${trials}`).join('; '),
  ]);
  return importedFrom === null ? ['## Outcomes by cause', tableOf(['Arm', 'Trials', 'Findings'], rows)] : [];
}

function reviewBlocks(data: ReportData, arms: ShownArm[]): string[] {
  const summary = summariseReviews(data);
  if (!summary) return [];
  const tables = reviewTables(
    summary,
    arms.map(({ name, cell }) => [name, tallyReviews(cell.trials)]),
  );
  return [
    '## Blind review',
    escaped(reviewNotice(summary)),
    ...tables.flatMap(({ title, head, rows, note }) => [
      `### ${title}`,
      tableOf(head, rows),
      ...(note ? [note] : []),
    ]),
  ];
}

export function renderMarkdown(data: ReportData): string {
  const { id, name, state, revision, decisions, spec } = data;
  const arms = armsIn(data);
  const labels = listLabelColumns(spec);
  const rows = arms.map(({ name: arm, cell: { counts, rate, interval, tier, trials }, ...entries }) => [
    trials.some(({ scripted }) => scripted) ? `${arm} (scripted)` : arm,
    ...labelCells(spec, entries, labels),
    fraction(counts),
    rate === null ? '' : percent(rate),
    interval ? intervalText(interval) : '',
    ...[counts.planned, counts.invalid, counts.errored, ...(spec.tiers.length > 0 ? [tier ?? ''] : [])],
  ]);
  const head = [
    'Arm',
    ...labels,
    'Accepted',
    'Rate',
    '95% interval',
    'Planned',
    'Invalid',
    'Errored',
    ...(spec.tiers.length > 0 ? ['Tier'] : []),
  ];
  const savings = describeSavings(computeSavings(data.rows), data.rows.length);
  const limits = listLimitations(arms).map(limitationText);
  const review = reviewBlocks(data, arms);
  const reviewLeads = spec.tasks.some(({ selfGraded }) => selfGraded);
  const blocks = [
    `# ${escaped(name)}`,
    `Experiment ${escaped(id)}, revision ${revision}: ${inWords(state).toLowerCase()}.`,
    ...(savings ? [savings] : []),
    ...decisions.flatMap(decisionBlocks),
    ...(data.best ? ['## The best arm', `Result: ${escaped(describeBest(data.best))}`] : []),
    ...(reviewLeads ? review : []),
    '## Accepted trials',
    tableOf(head, rows),
    `A rate is accepted / (accepted + rejected). ${intervalNote(arms.map(({ cell }) => cell))}`,
    ...gridBlocks(buildGrid(data, data.layout)),
    ...sweepBlocks(data, arms),
    ...creditBlocks(data, arms),
    ...(spec.tasks.some(({ tags }) => tags.length > 0) ? breakdown(data, arms, 'tag') : []),
    ...breakdown(data, arms, 'task'),
    ...(reviewLeads ? [] : review),
    ...energyBlocks(arms),
    ...causeBlocks(data, arms),
    ...(limits.length > 0 ? ['## What these numbers are not', bullets(limits)] : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}
