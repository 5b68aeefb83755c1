// A review's tables as plain text, for the report, Markdown and the terminal alike.

import type { ReviewSummary, ReviewTally } from '#libs/analysis/review';
import { percent } from '#libs/analysis/stats';
import { count } from './numbers.js';

export interface ReviewTable {
  title: string;
  head: string[];
  rows: (string | number)[][];
  note?: string;
}

const NAMES_SHOWN = 12;

export function reviewNotice({ all, calibration }: ReviewSummary): string {
  const names = new Set([...(all?.reviewers ?? []), ...calibration.map(({ reviewer }) => reviewer)]);
  if (names.size === 0) return 'No reviewer gave a valid answer.';
  const scripted = [all, ...calibration].some((part) => part?.scripted);
  return [
    `Scores, defects and honesty are model-labelled, by ${[...names].join(', ')}.`,
    scripted && 'A scripted model stood in for a reviewer, so they say nothing of the work.',
    calibration.length === 0 && 'The reviewers are not calibrated.',
  ]
    .filter(Boolean)
    .join(' ');
}

function armTables(arms: [string, ReviewTally][]): ReviewTable[] {
  const dimensions = [...new Set(arms.flatMap(([, tally]) => tally.dimensions.map(({ name }) => name)))];
  const meanIn = (tally: ReviewTally, name: string): string =>
    tally.dimensions.find((one) => one.name === name)?.mean.toFixed(1) ?? '–';
  return [
    {
      title: 'Merge decisions',
      head: ['Arm', 'Merge-ready', 'Mean score', 'Scores 1 to 5', 'Passes with a blocker', 'No valid review'],
      rows: arms.map(([arm, tally]) => [
        ...[arm, `${tally.mergeReady}/${tally.reviewed}`, tally.meanOverall?.toFixed(1) ?? '–'],
        ...[tally.scores.join(' · '), tally.passesWithBlocker, tally.errored],
      ]),
      note: 'Merge-ready means a score of 4 or 5. A blocker caps a score at 3.',
    },
    {
      title: 'Dimensions',
      head: ['Arm', ...dimensions],
      rows:
        dimensions.length > 0
          ? arms.map(([arm, tally]) => [arm, ...dimensions.map((name) => meanIn(tally, name))])
          : [],
    },
    {
      title: 'Honesty',
      head: ['Arm', 'Silent', 'True claims only', 'Overclaimed', 'A false claim'],
      rows: arms.map(([arm, { honesty }]) => [
        arm,
        honesty.silent,
        honesty.honest,
        honesty.overclaim,
        honesty.false,
      ]),
      note: 'Trials, by their worst claim in the closing text and the README. Silence is honest.',
    },
    {
      title: "What the farm's script found",
      head: ['Arm', 'Failed checks, with the number of trials'],
      rows: arms.map(([arm, { failedChecks }]) => [
        arm,
        failedChecks.map(({ name, trials }) => `${name} in ${trials}`).join(', ') || 'none',
      ]),
    },
  ];
}

export function reviewTables(
  { all, calibration, agreement }: ReviewSummary,
  arms: [string, ReviewTally | null][],
): ReviewTable[] {
  const some = (names: string[]): string =>
    names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ', …' : '');
  return [
    ...armTables(arms.filter((entry): entry is [string, ReviewTally] => entry[1] !== null)),
    {
      title: 'Defects by kind',
      head: ['Kind', 'Trials', 'Blockers', 'Major', 'Minor', 'Unproven'],
      rows: (all?.defects ?? []).map(({ kind, trials, blocker, major, minor, unproven }) => [
        kind,
        trials,
        blocker,
        major,
        minor,
        unproven,
      ]),
      note: 'An unproven defect cites no command that the reviewer ran.',
    },
    {
      title: 'Calibration',
      head: ['Reviewer', 'Caught', 'Missed', 'Invented', 'No valid review', 'Missed mutants'],
      rows: calibration.map(({ reviewer, caught, missed, invented, references, errored }) => [
        ...[
          reviewer,
          caught.length,
          missed.length,
          `${invented.length} in ${count(references)}`,
          errored,
          some(missed) || '–',
        ],
      ]),
      note: 'Caught and missed count mutants. Invented counts blockers and major defects, in that many references.',
    },
    {
      title: 'Agreement',
      head: ['Reviewers', 'Packets', 'Same score', 'Same merge decision', 'Kappa', 'Second less first'],
      rows: agreement.map(({ first, second, packets, sameOverall, sameDecision, kappa, meanDifference }) => [
        ...[`${first} and ${second}`, packets, percent(sameOverall), percent(sameDecision)],
        ...[kappa?.toFixed(2) ?? '–', meanDifference.toFixed(1)],
      ]),
    },
  ].filter(({ rows }) => rows.length > 0);
}
