import { type Interval, percent, points } from '#libs/analysis/stats';
import { fraction, intervalNote, intervalText, unscored } from '#libs/reports/words';
import { Aside, Breakable, type Children, type Content, Link } from './basics.js';
import type { Rated } from './heat.js';

const MARKS = [0, 0.25, 0.5, 0.75, 1];

/** Its ends and its dot are shares of the width. */
interface IntervalBarProps {
  interval: Interval | null;
  dot: number | null;
  /** A second interval, drawn thinner. */
  under?: Interval | null;
  kind?: string | undefined;
}

export function IntervalBar({ interval, dot, under, kind }: IntervalBarProps): Content {
  const span = (range: Interval | null | undefined, style: string, y: number): Content =>
    range && <line class={style} x1={percent(range.low)} x2={percent(range.high)} y1={y} y2={y} />;
  return (
    <svg aria-hidden="true" class={kind}>
      {MARKS.map((mark) => (
        <line class="grid" x1={percent(mark)} x2={percent(mark)} y1="-2" y2="28" />
      ))}
      {span(interval, 'span', 12)}
      {span(under, 'thin', 21)}
      {dot !== null && <circle class="dot" cx={percent(dot)} cy="12" r="6" />}
    </svg>
  );
}

/** Its children come in threes: a title, a bar and the figures. */
export function Forest({
  children,
  format = percent,
}: Children & { format?: (share: number) => string }): Content {
  return (
    <div class="forest">
      {children}
      <i />
      <svg aria-hidden="true">
        {MARKS.map((mark) => (
          <text x={percent(mark)} y="14" text-anchor="middle">
            {format(mark)}
          </text>
        ))}
      </svg>
      <span />
    </div>
  );
}

export function ForestLine({
  title,
  cell,
  under,
}: {
  title: Content;
  cell: Rated;
  under?: Interval | null;
}): Content {
  const { rate, interval, counts, stopped } = cell;
  const notes = [interval && `(${intervalText(interval)})`, unscored(counts, stopped)].filter(Boolean);
  return [
    <div>{title}</div>,
    <IntervalBar interval={interval} dot={rate} under={under} />,
    <span>
      {fraction(counts)} <small>{notes.join(' ')}</small>
    </span>,
  ];
}

export interface LinkedArm<Cell> {
  name: string;
  href: string;
  cell: Cell;
}

export function ArmLink({ arm }: { arm: Omit<LinkedArm<unknown>, 'cell'> }): Content {
  return (
    <Link href={arm.href}>
      <Breakable name={arm.name} />
    </Link>
  );
}

interface ArmIntervalsProps {
  arms: LinkedArm<Rated & { wilson: Interval | null; tier: string | null }>[];
  /** The highest first. */
  tiers: string[];
}

/** Inside a tier, arms keep the spec's order: their order by rate would be a rank that the data cannot bear. */
export function ArmIntervals({ arms, tiers }: ArmIntervalsProps): Content {
  const cells = arms.map(({ cell }) => cell);
  const groups = [...tiers, null].map((tier) => {
    const own = arms.filter(({ cell }) => cell.tier === tier);
    return (
      own.length > 0 && [
        tiers.length > 0 && <h3>{tier ?? 'No tier'}</h3>,
        own.map((arm) => (
          <ForestLine
            title={<ArmLink arm={arm} />}
            cell={arm.cell}
            under={arm.cell.tasks > 1 ? arm.cell.wilson : null}
          />
        )),
      ]
    );
  });
  return [
    <Forest>{groups}</Forest>,
    <Aside>
      Each thick line is a 95% interval. {intervalNote(cells)}
      {cells.some(({ tasks, wilson }) => tasks > 1 && wilson) &&
        " A thin line is Wilson's, for these tasks only."}{' '}
      The order of the arms{tiers.length > 0 && ' inside a tier'} is no rank.
    </Aside>,
  ];
}

interface DifferenceProps {
  difference: number | null;
  /** The first is the one that counts, and is drawn thick. */
  intervals: { name: string; interval: Interval }[];
}

export function DifferenceIntervals({ difference, intervals }: DifferenceProps): Content {
  if (difference === null) return null;
  const shareOf = (value: number): number => (value + 1) / 2;
  return (
    <Forest format={(share) => points(2 * share - 1)}>
      {intervals.map(({ name, interval }, index) => [
        <div>{name.replace('for', 'For')}</div>,
        <IntervalBar
          kind={index === 0 ? 'centred' : 'centred minor'}
          interval={{ low: shareOf(interval.low), high: shareOf(interval.high) }}
          dot={shareOf(difference)}
        />,
        <span>
          <small>{intervalText(interval, 'points')}</small>
        </span>,
      ])}
    </Forest>
  );
}
