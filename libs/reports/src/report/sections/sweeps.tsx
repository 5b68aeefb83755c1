import { max, min, pairs, range } from 'd3-array';
import { percent } from '#libs/analysis/stats';
import {
  Aside,
  Chart,
  type Content,
  Folded,
  Forest,
  ForestLine,
  Link,
  type Scales,
  type Tick,
} from '#libs/reports/components';
import { fraction, intervalNote, intervalText, levelText, plural, unscored } from '#libs/reports/words';
import { type Curves, type Level, listCurves, type Series } from '../curves.js';
import type { ReportData, ShownArm } from '../report-data.js';

/** A shape tells series apart where a colour would not. */
const SHAPES = [
  'm-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0',
  'm-4-4h8v8h-8z',
  'm0-5l5 9h-10z',
  'm0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z',
];
/** Past this, the series are folded away behind their pool. */
const UNFOLDED = { series: 12, lines: 24 };
/** Shares of the axis: what stays free at each end, and what a character of a tick takes. */
const MARGIN = 0.08;
const CHARACTER = 0.024;
const DODGE_PX = 7;

interface Placement {
  shareOf: (level: Level) => number;
  ticks: Tick[];
  isLogarithmic: boolean;
}

/** On a logarithmic axis if that spreads the values much better, as it does 8k, 16k, 32k, 64k. */
function place(levels: Level[]): Placement {
  const amounts = levels.map(({ amount }) => amount ?? 0);
  const [low = 0, high = 0] = [amounts[0], amounts.at(-1)];
  const spread =
    (scale: (amount: number) => number) =>
    (amount: number): number =>
      high === low ? 0.5 : (scale(amount) - scale(low)) / (scale(high) - scale(low));
  const [linear, logarithmic] = [spread(Number), spread(Math.log)];
  const leastGap = (at: (amount: number) => number): number =>
    min(pairs(amounts.map(at), (a, b) => b - a)) ?? 0;
  const isLogarithmic = low > 0 && leastGap(logarithmic) > 2 * leastGap(linear);
  const shareOf = ({ amount }: Level): number =>
    MARGIN + (1 - 2 * MARGIN) * (isLogarithmic ? logarithmic : linear)(amount ?? 0);
  const ticks: Tick[] = [];
  for (const level of levels) {
    const tick = { share: shareOf(level), text: levelText(level.value, 16) };
    const last = ticks.at(-1);
    if (!last || tick.share - last.share > (CHARACTER * (tick.text.length + last.text.length + 2)) / 2)
      ticks.push(tick);
  }
  return { shareOf, ticks, isLogarithmic };
}

function drawSeries(
  { name, points }: Series,
  index: number,
  xOf: (level: Level) => number,
  y: Scales['y'],
): Content {
  const scored = points.flatMap(({ level, cell: { rate, interval, counts, stopped }, arm }) => {
    if (rate === null || !interval) return [];
    const missing = unscored(counts, stopped);
    const numbers = [fraction(counts), intervalText(interval), missing].filter(Boolean).join(', ');
    return {
      x: xOf(level),
      rate,
      interval,
      arm,
      missing,
      tip: `${name}, at ${level.value}: ${percent(rate)} (${numbers})`,
    };
  });
  const marks = scored.map(({ x, rate, interval, arm, missing, tip }) => {
    const mark = [
      <title>{tip}</title>,
      <path class="whisker" d={`M${x} ${y(interval.low)}V${y(interval.high)}`} />,
      <path class={missing ? 'point hollow' : 'point'} d={`M${x} ${y(rate)}${SHAPES[index]}`} />,
    ];
    return arm ? <a href={arm.href}>{mark}</a> : <g>{mark}</g>;
  });
  return (
    <g class={`s${index}`}>
      <polyline class="curve" points={scored.map(({ x, rate }) => `${x},${y(rate)}`).join(' ')} />
      {marks}
    </g>
  );
}

function lineChart(label: string, series: Series[], { shareOf, ticks, isLogarithmic }: Placement): Content {
  const draw = ({ x, y }: Scales): Content =>
    series.map((one, index) => {
      // Side by side, so that no interval hides another.
      const offset = DODGE_PX * (index - (series.length - 1) / 2);
      return drawSeries(one, index, (level) => Number((x(shareOf(level)) + offset).toFixed(1)), y);
    });
  const key = series.map(({ name }, index) => (
    <span>
      <svg class={`s${index}`} viewBox="0 0 14 14" aria-hidden="true">
        <path class="point" d={`M7 7${SHAPES[index]}`} />
      </svg>{' '}
      {name}
    </span>
  ));
  return (
    <div>
      <Chart
        title={`Accepted, against ${label}`}
        xTitle={`${label}${isLogarithmic ? ' (log scale)' : ''}`}
        across={{ values: [1], ticks }}
        up={{ values: [1], format: percent }}
        draw={draw}
      />
      <p class="key legend">{key}</p>
    </div>
  );
}

/** Few enough lines to a chart that each can be followed. */
function lineCharts({ label, levels }: Curves, series: Series[]): Content {
  const placement = place(levels);
  const size = Math.ceil(series.length / Math.ceil(series.length / SHAPES.length));
  const charts = range(0, series.length, size).map((start) =>
    lineChart(label, series.slice(start, start + size), placement),
  );
  return <div class="charts">{charts}</div>;
}

/** Values that are text have no order to draw a line through, and may be too long for an axis. */
function groups({ label }: Curves, series: Series[]): Content {
  const lines = series.map(({ name, points }) => [
    <h4>{name}</h4>,
    points.map(({ level, cell, arm }) => (
      <ForestLine title={<Link href={arm?.href}>{levelText(level.value)}</Link>} cell={cell} />
    )),
  ]);
  return (
    <figure class="wide">
      <figcaption>Accepted, against {label}</figcaption>
      <Forest>{lines}</Forest>
    </figure>
  );
}

function keySection(curves: Curves): Content {
  const { label, levels, series, pooled } = curves;
  const isNumeric = levels.every(({ amount }) => amount !== null);
  const draw = (shown: Series[]): Content => (isNumeric ? lineCharts : groups)(curves, shown);
  const lines = series.length * (max(series, ({ points }) => points.length) ?? 0);
  const isLong = isNumeric ? series.length > UNFOLDED.series : lines > UNFOLDED.lines;
  const lead = series.length > SHAPES.length || isLong ? pooled : null;
  if (!lead) return draw(series);
  if (!isLong) return isNumeric ? [draw([lead]), draw(series)] : draw([lead, ...series]);
  return [
    draw([lead]),
    <Folded title={`Against ${label}, for each of ${plural(series.length, 'combination')}`}>
      {draw(series)}
    </Folded>,
  ];
}

export function sweepsSection(data: ReportData, arms: ShownArm[]): Content {
  const all = listCurves(data, arms);
  return (
    all.length > 0 && [
      all.map((curves) => <div class="sweep">{keySection(curves)}</div>),
      <Aside>
        The arms of one line or group differ only in that key. Each point has its 95% interval.{' '}
        {intervalNote(arms.map(({ cell }) => cell))}{' '}
        {arms.some(({ cell }) => unscored(cell.counts)) &&
          'A hollow point, or a note beside an interval, means that some trials have no score, so its tasks may not be those of its neighbours. '}
        The highest of many points is partly luck: confirm it in a new experiment.
      </Aside>,
    ]
  );
}
