import { rollups } from 'd3-array';
import { percent, points } from '#libs/analysis/stats';
import { type Comparison, fields, type FieldsSelection } from '#libs/client/graphql';
import { count, describeVerdict, listComparisonIntervals, plural } from '#libs/reports/words';
import { alignColumns, wrap } from './layout.js';

const INTERVAL = fields('low', 'high');
const PAIR = { ...fields('task', 'repetition'), baseline: { id: true }, candidate: { id: true } } as const;

export const COMPARISON = {
  ...fields('tasks', 'validPairs', 'invalidPairs', 'difference', 'baselineRate', 'candidateRate'),
  ...fields('wins', 'losses', 'ties'),
  interval: INTERVAL,
  onTheseTasks: INTERVAL,
  byTask: fields('task', 'pairs', 'baselineScore', 'candidateScore', 'difference'),
  examples: PAIR,
  invalid: { ...PAIR, reason: true },
  warnings: fields('code', 'message'),
} as const;
type Compared = FieldsSelection<Comparison, typeof COMPARISON>;
type Pair<Value> = [baseline: Value, candidate: Value];

export interface SideNames {
  /** As short as tells the two apart. */
  short: string;
  whole: string;
}

function describeRest({ length }: unknown[], most: number): string[] {
  return length > most ? [`and ${count(length - most)} more, which --all shows`] : [];
}

/** `sign` is 1 for the candidate's wins, and -1 for the baseline's. The winner's figure and trial come first. */
function formatWins({ byTask, examples }: Compared, sign: number, winner: string, most: number): string[] {
  const won = byTask
    .filter(({ difference }) => Math.sign(difference) === sign)
    .sort((a, b) => sign * (b.difference - a.difference));
  if (won.length === 0) return [];
  const exampleOf = new Map(examples.map((pair) => [pair.task, pair]));
  const winnerFirst = <Value>(pair: Value[]): Value[] => (sign > 0 ? pair.toReversed() : pair);
  const lines = won.slice(0, most).flatMap(({ task, pairs, baselineScore, candidateScore }) => {
    const scores = [baselineScore, candidateScore].map((score) => `${Number(score.toFixed(2))}/${pairs}`);
    const example = exampleOf.get(task);
    const ids = example ? [example.baseline.id, example.candidate.id] : [];
    return [
      `  ${task}: ${winnerFirst(scores).join(' against ')}`,
      ...winnerFirst(ids).map((id) => `    ${id}`),
    ];
  });
  return [
    '',
    wrap(`${winner} wins ${plural(won.length, 'task')}`),
    ...lines,
    ...describeRest(won, most).map((rest) => `  ${rest}`),
  ];
}

function formatTies({ byTask }: Compared, most: number): string[] {
  const tied = byTask.filter(({ difference }) => difference === 0);
  const kinds = rollups(
    tied,
    (own) => [...own.slice(0, most).map(({ task }) => task), ...describeRest(own, most)].join(', '),
    ({ baselineScore, pairs }) =>
      baselineScore === 0 ? 'Both fail' : baselineScore === pairs ? 'Both succeed' : 'Both in part',
  );
  return tied.length > 0
    ? ['', `They tie on ${plural(tied.length, 'task')}`, ...alignColumns(kinds, '  ')]
    : [];
}

function formatLeftOut({ invalid }: Compared): string[] {
  if (invalid.length === 0) return [];
  const reasons = rollups(
    invalid,
    (own) => own,
    ({ reason }) => reason,
  ).sort(([, a], [, b]) => b.length - a.length);
  const lines = reasons.flatMap(([reason, own]) => {
    const ids = [own[0]?.baseline?.id, own[0]?.candidate?.id].flatMap((id) => (id ? `    ${id}` : []));
    return [wrap(`${count(own.length)} because ${reason}, such as:`, '  ', '    '), ...ids];
  });
  const isUnlike = invalid.some(({ reason }) => /unlike|tool schemas/.test(reason));
  return [
    '',
    `${plural(invalid.length, 'pair')} left out`,
    ...lines,
    ...(isUnlike ? ['  To pair them anyway: --may-differ hardware, or --may-differ tools'] : []),
  ];
}

/** `counting` says what a success is, unless that is an accepted trial. Each list has at `most` so many tasks. */
export function formatComparison(
  compared: Compared,
  sides: Pair<SideNames>,
  counting: string,
  most: number,
): string {
  const { difference, baselineRate, candidateRate, tasks, validPairs, warnings } = compared;
  const [baseline, candidate] = sides;
  const rated = (rate: number | null, { whole }: SideNames): string =>
    rate === null ? whole : `${percent(rate).padEnd('00.0%'.length)}  ${whole}`;
  const over = `over ${plural(tasks, 'task')} and ${plural(validPairs, 'pair')} of trials`;
  const facts = [
    ['Baseline', rated(baselineRate, baseline)],
    ['Candidate', rated(candidateRate, candidate)],
    ...(counting ? [['Counting', counting]] : []),
    ...(difference === null ? [] : [['Difference', `${points(difference)} points, ${over}`]]),
    ...listComparisonIntervals(compared).map(({ name, interval: { low, high } }) => [
      '95% interval',
      `${points(low)} to ${points(high)}, ${name}`,
    ]),
  ];
  return [
    ...alignColumns(facts),
    '',
    wrap(
      difference === null
        ? 'No pair of their trials can be compared.'
        : describeVerdict(compared, [baseline.short, candidate.short]),
    ),
    ...warnings.map(({ code, message }) => wrap(`${code}: ${message}`, '', '  ')),
    ...formatWins(compared, 1, candidate.short, most),
    ...formatWins(compared, -1, baseline.short, most),
    ...formatTies(compared, most),
    ...formatLeftOut(compared),
  ].join('\n');
}
