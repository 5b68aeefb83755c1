import {
  describeGate,
  describeScope,
  type Gate,
  type Interval,
  type Outcome,
  type Warning,
} from '#libs/analysis/stats';
import { inWords, listMarks, plural } from '#libs/reports/words';
import { Aside, Badge, type Content, Facts, Folded, Link, List, Table, type Tone } from './basics.js';
import { DifferenceIntervals } from './forest.js';
import { Shaded } from './heat.js';

const INVALID_PAIRS_SHOWN = 200;
const SIGNS: Record<Outcome, [string, Tone]> = {
  MET: ['✓', 'good'],
  NOT_MET: ['✗', 'bad'],
  PENDING: ['…', 'busy'],
  INSUFFICIENT_DATA: ['?', 'warn'],
};

export interface TaskScores {
  task: string;
  pairs: number;
  baselineScore: number;
  candidateScore: number;
}

interface TaskTableProps {
  tasks: TaskScores[];
  names?: [baseline: string, candidate: string];
  /** Where a side's trials of a task are. */
  hrefOf?: (task: string, side: 'baseline' | 'candidate') => string;
  /** One more column. */
  more?: [title: string, cellOf: (task: string) => Content];
}

export function TaskScoresTable({
  tasks,
  names = ['Baseline', 'Candidate'],
  hrefOf,
  more,
}: TaskTableProps): Content {
  const rows = tasks.map(({ task, pairs, ...scores }) => [
    task,
    ...(['baseline', 'candidate'] as const).map((side) => (
      <Shaded share={scores[`${side}Score`] / pairs} href={hrefOf?.(task, side)}>
        {Number(scores[`${side}Score`].toFixed(2))}/{pairs}
      </Shaded>
    )),
    ...(more ? [more[1](task)] : []),
  ]);
  return <Table kind="heat" head={['Task', ...names, ...(more ? [more[0]] : [])]} rows={rows} />;
}

export interface LeftOutPair {
  task: string;
  repetition: number;
  reason: string;
  baseline: { id: string } | null;
  candidate: { id: string } | null;
}

export function InvalidPairs({
  pairs,
  hrefOf,
}: {
  pairs: LeftOutPair[];
  hrefOf: (trialId: string) => string | undefined;
}): Content {
  const items = pairs.slice(0, INVALID_PAIRS_SHOWN).map(({ task, repetition, reason, ...sides }) => [
    `${task}, repetition ${repetition}: ${reason}`,
    (['baseline', 'candidate'] as const).map((side) => {
      const href = sides[side] && hrefOf(sides[side].id);
      return href && [' · ', <a href={href}>{side}</a>];
    }),
  ]);
  return (
    pairs.length > 0 && (
      <Folded
        title={pairs.length > items.length ? `The first ${items.length} invalid pairs` : 'The invalid pairs'}
      >
        <List items={items} />
      </Folded>
    )
  );
}

export type ShownDecision = Parameters<typeof listMarks>[0] & {
  name: string;
  outcome: Outcome;
  summary: string;
  gates: Gate[];
  intervals: { name: string; interval: Interval }[];
  comparison: Record<'tasks' | 'validPairs' | 'invalidPairs', number> & {
    difference: number | null;
    warnings: Warning[];
  };
};

interface DecisionProps {
  decision: ShownDecision;
  /** Warnings that the page gives elsewhere. */
  said: Set<string>;
  /** Where its pairs of trials are. */
  href?: string;
  children?: Content;
}

export function DecisionCard({ decision, said, href, children }: DecisionProps): Content {
  const { name, outcome, scope, summary, gates, comparison, intervals } = decision;
  const [sign, tone] = SIGNS[outcome];
  const gateRows = gates.map((gate) => {
    const { what, needs, seen, verdict } = describeGate(gate);
    const [mark, colour] =
      SIGNS[gate.passed === null ? 'INSUFFICIENT_DATA' : gate.passed ? 'MET' : 'NOT_MET'];
    return [
      <>
        {what} <small>{needs}</small>
      </>,
      seen,
      <span class={`whole ${colour}`}>
        {mark} {verdict}
      </span>,
    ];
  });
  return (
    <div class="card decision">
      <h3>
        {name}{' '}
        <Badge tone={tone}>
          {sign} {inWords(outcome)}
        </Badge>{' '}
        <small>{describeScope(scope, comparison.tasks)}</small>
      </h3>
      <p>{summary}</p>
      <DifferenceIntervals difference={comparison.difference} intervals={intervals} />
      <Table head={['Gate', 'Observed', 'Verdict']} rows={gateRows} />
      <List items={comparison.warnings.flatMap(({ message }) => (said.has(message) ? [] : message))} />
      <Aside>
        <Link href={href}>
          {plural(comparison.validPairs, 'valid pair')}, {comparison.invalidPairs}{' '}
          {outcome === 'PENDING' ? 'pending or invalid' : 'invalid'}
        </Link>{' '}
        · {listMarks(decision).join(' · ')}
      </Aside>
      {children}
    </div>
  );
}

interface EvidenceProps {
  comparison: Record<'wins' | 'losses' | 'ties', number> & { pValue: number | null };
  adjustedPValue?: number | null;
}

export function ComparisonFacts({
  comparison: { pValue, wins, losses, ties },
  adjustedPValue,
}: EvidenceProps): Content {
  return (
    <Facts
      entries={[
        ['Sign-flip p-value', pValue?.toPrecision(2)],
        ["After Holm's adjustment", adjustedPValue !== pValue && adjustedPValue?.toPrecision(2)],
        ['Tasks won, lost, tied', `${wins}, ${losses}, ${ties}`],
      ]}
    />
  );
}
