import { xoroshiro128plus } from 'pure-rand';
import type { Interval } from './rates.js';

export const RESAMPLES = 10_000;
/** Up to this many tasks that differ, every pattern of signs is tried. */
const ENUMERATED_SIGNS = 16;
const SIGN_BIT = 1 << 31;

/** Gives a function that draws a whole number from 0 to below a bound. */
export function seededDraw(seed: number): (bound: number) => number {
  const generator = xoroshiro128plus(seed);
  // The first numbers from neighbouring seeds are alike.
  generator.unsafeJump?.();
  // The same numbers as the library's own distribution gives, but in 32 bits, which is several times as fast.
  return (bound) => {
    for (;;) {
      const word = (generator.unsafeNext() ^ SIGN_BIT) >>> 0;
      const drawn = word % (bound >>> 0);
      if (word - drawn <= 2 ** 32 - bound) return drawn;
    }
  };
}

/** Of 10,000 values, those at the indices 249 and 9749 once sorted. */
export function percentileInterval(values: Float64Array): Interval {
  const at = (share: number): number => values[Math.round(share * values.length) - 1] as number;
  values.sort();
  return { low: at(0.025), high: at(0.975) };
}

/**
 * Resamples tasks, each with a numerator and a denominator, and takes the ratio of their sums. With whole
 * numbers that is one division, so a result that is exactly on a threshold also compares as equal to it.
 */
export function bootstrapRatio(numerators: number[], denominators: number[], seed: number): Interval {
  const draw = seededDraw(seed);
  const tasks = numerators.length;
  const ratios = new Float64Array(RESAMPLES);
  for (let round = 0; round < RESAMPLES; round++) {
    let [top, bottom] = [0, 0];
    for (let count = 0; count < tasks; count++) {
      const task = draw(tasks);
      top += numerators[task] as number;
      bottom += denominators[task] as number;
    }
    ratios[round] = top / bottom;
  }
  return percentileInterval(ratios);
}

/** The two-sided chance of a sum so far from zero, if each task's difference could as well have had the other sign. */
export function signFlipP(differences: number[], seed: number): number {
  const sizes = differences.filter(Boolean).map(Math.abs);
  const observed = Math.abs(differences.reduce((sum, value) => sum + value, 0)) * (1 - 1e-12);
  const isExact = sizes.length <= ENUMERATED_SIGNS;
  const [rounds, draw] = [isExact ? 2 ** sizes.length : RESAMPLES, seededDraw(seed)];
  let extreme = 0;
  for (let round = 0; round < rounds; round++) {
    const sum = sizes.reduce(
      (total, size, index) => total + ((isExact ? (round >> index) & 1 : draw(2)) ? size : -size),
      0,
    );
    if (Math.abs(sum) >= observed) extreme++;
  }
  return isExact ? extreme / rounds : (extreme + 1) / (rounds + 1);
}
