import { group, max, median } from 'd3-array';
import { isScored, type TrialRow } from '#libs/analysis/stats';
import type { TrialResult, TurnSpeed } from '#libs/core/protocol';
import {
  Aside,
  type Content,
  type CostAxis,
  Costs,
  DepthChart,
  type DepthSeries,
  Key,
} from '#libs/reports/components';
import type { ShownArm } from '../report-data.js';

const DEPTH_BINS = 10;

export function costsSection(arms: ShownArm[]): Content {
  const medians = (valueOf: (row: TrialRow) => number | null): (number | null)[] =>
    arms.map(({ cell }) => median(cell.trials.filter(isScored), valueOf) ?? null);
  const axes: CostAxis[] = [
    {
      title: 'Against tokens',
      xTitle: 'median prompt and completion tokens for a trial',
      values: medians(
        ({ promptTokens, completionTokens }) => promptTokens && promptTokens + (completionTokens ?? 0),
      ),
    },
    {
      title: 'Against first-request size',
      xTitle: 'median tokens in the first request',
      values: medians(({ traits }) => traits?.firstRequestTokens ?? null),
    },
  ];
  const measured = [...arms.map(({ cell }) => cell.medianWallMs), ...axes.flatMap(({ values }) => values)];
  return measured.some((value) => value !== null) && <Costs arms={arms} axes={axes} />;
}

interface Series {
  number: number;
  name: string;
  speeds: TurnSpeed[];
}

function binByDepth(series: Series[], field: 'prefillPerSecond' | 'decodePerSecond'): DepthSeries[] {
  const width =
    (max(
      series.flatMap(({ speeds }) => speeds),
      ({ depthTokens }) => depthTokens,
    ) ?? 0) / DEPTH_BINS;
  return series.map(({ speeds, ...named }) => {
    const bins = group(
      speeds.filter((speed) => speed[field] !== null),
      ({ depthTokens }) => String(Math.ceil(depthTokens / width)),
    );
    const points = [...bins.values()].map((bin) => ({
      depth: median(bin, ({ depthTokens }) => depthTokens) ?? 0,
      perSecond: median(bin, (speed) => speed[field]) ?? 0,
    }));
    return { ...named, points: points.sort((a, b) => a.depth - b.depth) };
  });
}

export function speedSection(trials: TrialResult[]): Content {
  const measured = trials.flatMap(({ model, attempts }) =>
    attempts.flatMap(({ scored, hardware, measurements }) =>
      scored && measurements?.speeds.length
        ? { name: `${model} on ${hardware}`, speeds: measurements.speeds }
        : [],
    ),
  );
  const series = [...group(measured, ({ name }) => name)].map(([name, own], index) => ({
    number: index + 1,
    name,
    speeds: own.flatMap(({ speeds }) => speeds),
  }));
  const isEstimated = series.some(({ speeds }) => speeds.some(({ estimated }) => estimated));
  const prefill = binByDepth(series, 'prefillPerSecond');
  const decode = binByDepth(series, 'decodePerSecond');
  return (
    [...prefill, ...decode].some(({ points }) => points.length > 0) && [
      <div class="charts">
        <DepthChart title="Prefill, in new tokens a second" series={prefill} />
        <DepthChart title="Decode, in tokens a second" series={decode} />
      </div>,
      <Key series={series} />,
      <Aside>
        Each point is the median of the replies at about that depth.
        {isEstimated &&
          ' Where the engine counted no tokens, as in a reply that was cut off, they are estimated from the stream.'}
      </Aside>,
    ]
  );
}
