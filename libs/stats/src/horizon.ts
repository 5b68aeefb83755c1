import type { FrozenSpec } from '#libs/spec';
import { seededDraw } from './dice.js';
import { percentileInterval } from './resample.js';
import { byTask, isAccepted, type TrialRow } from './rows.js';

const FEWEST_TASKS = 4;
const RESAMPLES = 1000;
const NEWTON_STEPS = 50;
/** Keeps the slope finite where short tasks all pass and long ones all fail. */
const RIDGE = 1e-3;

export interface HorizonEstimate {
  minutes: number;
  /** Over tasks. An end is null where too many resamples show no fall with length. */
  low: number | null;
  high: number | null;
  /** It lies outside the lengths of the tasks. */
  extrapolated: boolean;
}

/** The lengths of task, in a person's minutes, at which the fitted chance of success is 50% and 80%. */
export interface Horizon {
  tasks: number;
  p50: HorizonEstimate;
  p80: HorizonEstimate;
}

interface Point {
  logMinutes: number;
  rate: number;
}

/** Logistic regression by Newton's method, with each task weighted equally. */
function fit(points: Point[]): { intercept: number; slope: number } {
  let [intercept, slope] = [0, 0];
  for (let step = 0; step < NEWTON_STEPS; step++) {
    let [g0, g1, h00, h01, h11] = [0, -RIDGE * slope, 1e-9, 0, RIDGE];
    for (const { logMinutes: x, rate } of points) {
      const chance = 1 / (1 + Math.exp(-intercept - slope * x));
      const weight = chance * (1 - chance);
      [g0, g1] = [g0 + rate - chance, g1 + (rate - chance) * x];
      [h00, h01, h11] = [h00 + weight, h01 + weight * x, h11 + weight * x * x];
    }
    const determinant = h00 * h11 - h01 * h01;
    const [d0, d1] = [(h11 * g0 - h01 * g1) / determinant, (h00 * g1 - h01 * g0) / determinant];
    [intercept, slope] = [intercept + d0, slope + d1];
    if (Math.abs(d0) + Math.abs(d1) < 1e-9) break;
  }
  return { intercept, slope };
}

/** Where success does not fall with length, the horizon is beyond every task or before every task. */
function minutesAt(chance: number, points: Point[]): number {
  const mean = points.reduce((sum, { rate }) => sum + rate, 0) / points.length;
  const { intercept, slope } = mean === 0 || mean === 1 ? { intercept: 0, slope: 0 } : fit(points);
  if (!(slope < -1e-6)) return mean >= chance ? Infinity : 0;
  return 2 ** ((Math.log(chance / (1 - chance)) - intercept) / slope);
}

function bounded(minutes: number): number | null {
  return minutes > 0 && minutes < Infinity ? minutes : null;
}

function estimate(chance: number, points: Point[], seed: number): HorizonEstimate | null {
  const minutes = bounded(minutesAt(chance, points));
  if (minutes === null) return null;
  const draw = seededDraw(seed);
  const resampled = Float64Array.from({ length: RESAMPLES }, () =>
    minutesAt(
      chance,
      points.map(() => points[draw(points.length)] as Point),
    ),
  );
  const { low, high } = percentileInterval(resampled);
  const isBeyond = (side: number): boolean =>
    points.every(({ logMinutes }) => side * (Math.log2(minutes) - logMinutes) > 0);
  return { minutes, low: bounded(low), high: bounded(high), extrapolated: isBeyond(1) || isBeyond(-1) };
}

/** Null with too few tasks that state their length, or where success does not fall with it. */
export function horizonOf({ tasks, seed }: FrozenSpec, scored: TrialRow[]): Horizon | null {
  const lengths = new Map(tasks.map(({ name, humanMinutes }) => [name, humanMinutes]));
  const points = byTask(scored).flatMap(([task, rows]) => {
    const minutes = lengths.get(task);
    return minutes
      ? { logMinutes: Math.log2(minutes), rate: rows.filter(isAccepted).length / rows.length }
      : [];
  });
  if (points.length < FEWEST_TASKS) return null;
  const [p50, p80] = [estimate(0.5, points, seed), estimate(0.8, points, seed)];
  return p50 && p80 && { tasks: points.length, p50, p80 };
}
