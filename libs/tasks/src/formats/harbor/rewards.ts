import { z } from 'zod';
import { meanOf } from '#libs/core/collections';
import type { Rewards, StepVerdict, Verdict } from '#libs/core/protocol';
import { parseJson } from '#libs/analysis/wire';
import type { HarborSpec, HarborStep } from './spec.js';

const MAX_REWARDS = 1000;
// Python counts true and false as numbers, and its float() takes _ between digits.
const amount = z.union([z.number(), z.boolean().transform(Number)]);
const rewardsSchema = z
  .record(z.string().max(200), amount)
  .refine((rewards) => Object.keys(rewards).length <= MAX_REWARDS);
const DECIMAL = /^\s*[+-]?(\d+(_\d+)*\.?(\d+(_\d+)*)?|\.\d+)(e[+-]?\d+)?\s*$/i;

export type Reading = Pick<StepVerdict, 'rewards' | 'scalar' | 'error'>;

export function failure(type: string, message: string): Reading {
  return { rewards: null, error: { type, message } };
}

function parseNumber(text: string): number {
  return DECIMAL.test(text) ? Number(text.replaceAll('_', '')) : NaN;
}

function parsed(file: string, text: string): unknown {
  return file === 'reward.txt' ? { reward: parseNumber(text) } : parseJson(text);
}

/** Given the texts of the files that are there. reward.json wins. The errors have Harbor's names. */
export function readRewards(files: Partial<Record<'reward.json' | 'reward.txt', string>>): Reading {
  const file = 'reward.json' in files ? 'reward.json' : 'reward.txt';
  const text = files[file];
  if (text === undefined)
    return failure('RewardFileNotFoundError', 'The verifier wrote neither reward.txt nor reward.json.');
  if (text === '') return failure('RewardFileEmptyError', `The verifier's ${file} is empty.`);
  const { data } = rewardsSchema.safeParse(parsed(file, text));
  const expected = file === 'reward.txt' ? 'one finite number' : 'a flat object of finite numbers';
  const scalar = file === 'reward.json' ? parseNumber(files['reward.txt'] ?? '') : NaN;
  return data
    ? { rewards: data, ...(Number.isFinite(scalar) && { scalar }), error: null }
    : failure('VerifierOutputParseError', `The verifier's ${file} is not ${expected}.`);
}

export function allowsNextStep({ minReward }: HarborStep, { rewards }: Reading): boolean {
  return (
    rewards !== null &&
    Object.entries(minReward).every(([key, least]) => (rewards[key] ?? -Infinity) >= least)
  );
}

/** A step with no result, or one that was skipped, does not lower the mean. */
export function overallRewards(strategy: HarborSpec['strategy'], steps: Reading[]): Rewards | null {
  if (strategy === 'final' || steps.length === 1) return steps.at(-1)?.rewards ?? null;
  const results = steps.map(({ rewards }) => rewards).filter((rewards) => rewards !== null);
  const mean = (key: string): number =>
    meanOf(results, (rewards) => (Object.hasOwn(rewards, key) ? (rewards[key] ?? 0) : 0));
  const keys = [...new Set(results.flatMap((rewards) => Object.keys(rewards)))];
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, mean(key)])) : null;
}

export function verdictOf(spec: HarborSpec, steps: StepVerdict[]): Omit<Verdict, 'isTaskBroken'> {
  return {
    steps,
    skipped: spec.steps.slice(steps.length).map(({ name }) => name),
    rewards: overallRewards(spec.strategy, steps),
  };
}
