import { median } from 'd3-array';

/** One line of the table. */
export interface Figure {
  what: string;
  value: number;
  /** The values of the repeats or parts, whose range is shown. */
  spread?: number[];
  /** Default: a ratio. */
  unit?: string;
  atMost?: number;
  atLeast?: number;
}

/** `sized` shrinks a count for a quick look, to no less than `least`. */
export type Row = (sized: (full: number, least?: number) => number) => Promise<Figure[]>;

export function summariseSamples(values: number[]): Pick<Figure, 'value' | 'spread'> {
  return { value: median(values) ?? NaN, spread: values };
}

export async function msOf(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function repeated<T>(times: number, measure: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await measure());
  return results;
}

/** Cuts a rising list of moments into stretches with equally many steps, and gives each one's time for a step. */
export function findStretches(moments: number[], count: number): number[] {
  const steps = moments.length - 1;
  const cuts = [...new Set(Array.from({ length: count + 1 }, (_, cut) => Math.round((cut * steps) / count)))];
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index] ?? 0;
    return ((moments[end] ?? NaN) - (moments[start] ?? NaN)) / (end - start);
  });
}

export function quotients(tops: number[], bottoms: number[]): number[] {
  return tops.map((top, index) => top / (bottoms[index] ?? NaN));
}

export function counted(count: number): string {
  return count.toLocaleString('en');
}
