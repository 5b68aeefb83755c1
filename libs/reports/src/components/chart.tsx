import { max, nice, ticks } from 'd3-array';
import type { Content } from './basics.js';

const BOX = { width: 340, height: 230, left: 46, right: 16, top: 14, bottom: 40 };
const TICKS = 4;
/** More would hide their line. */
const MOST_DOTS = 40;

export interface Tick {
  /** Of the axis's length. */
  share: number;
  text: string;
}

export interface Axis {
  /** It runs from zero to a round number past the largest of these. */
  values: number[];
  format?: (value: number) => string;
  /** In place of round numbers, along the bottom. */
  ticks?: Tick[];
}

export interface Scales {
  x: (value: number) => number;
  y: (value: number) => number;
  top: number;
  bottom: number;
}

function compact(value: number): string {
  return value.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 2 });
}

function scaleOf(
  { values }: Axis,
  from: number,
  to: number,
): { at: (value: number) => number; marks: number[] } {
  const [, end] = nice(0, max(values) || 1, TICKS);
  const marks = ticks(0, end, TICKS).filter(
    (mark) => end < 2 || Number.isInteger(mark) || !values.every(Number.isInteger),
  );
  return { at: (value) => Math.round(10 * (from + ((to - from) * value) / end)) / 10, marks };
}

export type Place = [x: number, y: number];

interface ChartProps {
  title: string;
  xTitle: string;
  across: Axis;
  up: Axis;
  draw: (scales: Scales) => Content;
}

/** Sized for a phone. On a wide screen several stand side by side. */
export function Chart({ title, xTitle, across, up, draw }: ChartProps): Content {
  const right = BOX.width - BOX.right;
  const bottom = BOX.height - BOX.bottom;
  const x = scaleOf(across, BOX.left, right);
  const y = scaleOf(up, bottom, BOX.top);
  const written =
    across.ticks?.map(({ share, text }) => ({
      at: BOX.left + Math.round(share * (right - BOX.left)),
      text,
    })) ?? x.marks.map((mark) => ({ at: x.at(mark), text: compact(mark) }));
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <svg viewBox={`0 0 ${BOX.width} ${BOX.height}`} role="img" aria-label={title}>
        {y.marks.map((mark) => [
          <path class="grid" d={`M${BOX.left} ${y.at(mark)}H${right}`} />,
          <text x={BOX.left - 11} y={y.at(mark) + 4} text-anchor="end">
            {(up.format ?? compact)(mark)}
          </text>,
        ])}
        {written.map(({ at, text }) => (
          <text x={at} y={bottom + 19} text-anchor="middle">
            {text}
          </text>
        ))}
        <text x={(BOX.left + right) / 2} y={BOX.height - 4} text-anchor="middle">
          {xTitle}
        </text>
        {draw({ x: x.at, y: y.at, top: BOX.top, bottom })}
      </svg>
    </figure>
  );
}

/** A number tells series apart where a colour would not. */
export function NumberedDot({
  at: [x, y],
  number,
  tip,
}: {
  at: Place;
  number: number;
  tip: string;
}): Content {
  return (
    <g>
      <title>{tip}</title>
      <circle class="dot" cx={x} cy={y} r="9" />
      <text class="number" x={x} y={y + 3.5} text-anchor="middle">
        {number}
      </text>
    </g>
  );
}

export function Line({ points }: { points: Place[] }): Content {
  return [
    <polyline class="path" points={points.join(' ')} />,
    points.length <= MOST_DOTS && points.map(([x, y]) => <circle class="dot" cx={x} cy={y} r="3" />),
  ];
}

export function Key({ series }: { series: { number: number; name: string }[] }): Content {
  return (
    <p class="key">
      {series.map(({ number, name }) => (
        <span>
          <b>{number}</b> {name}
        </span>
      ))}
    </p>
  );
}
