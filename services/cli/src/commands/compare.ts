import type { UserClient } from '#libs/client/http';
import { type Arm, ARM_FACTORS, armKey, InputError } from '#libs/core/spec';
import { createArmNamer, plural } from '#libs/reports/words';
import { listArmNames, pickArm } from '../arm-names.js';
import { COMPARISON, formatComparison, type SideNames } from '../comparison-text.js';
import { connect, queryExperiment } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { resolveExperiment } from '../ids.js';
import { printResult } from '../terminal.js';

const TASKS_SHOWN = 15;

export interface CompareOptions extends Output {
  all?: boolean;
  measure?: string;
  withinWall?: string;
  mayDiffer?: string[];
}

interface Side extends Arm {
  experimentId: string;
}

/** Those that have trials. An import's spec also names combinations that have none. */
async function readArms(client: UserClient, text: string): Promise<Side[]> {
  const experimentId = await resolveExperiment(client, text);
  const { matrix } = await queryExperiment(client, experimentId, {
    matrix: { __args: { rows: [...ARM_FACTORS] }, rows: true },
  });
  return matrix.rows.map(([model = '', agent = '', variant = '']) => ({
    experimentId,
    model,
    agent,
    variant,
  }));
}

function pickSide(text: string, arms: Side[]): Side {
  return pickArm(text, arms, arms[0]?.experimentId ?? '') as Side;
}

async function readSide(client: UserClient, text: string): Promise<Side> {
  const [experiment = '', ...words] = text.split('/');
  return pickSide(words.join('/'), await readArms(client, experiment));
}

async function readSides(client: UserClient, words: string[]): Promise<[Side, Side]> {
  const [first = '', second = '', third = ''] = words;
  const isOfTwo = words.length === 2;
  if (words.length > 3 || (!isOfTwo && first.includes('/')))
    throw InputError.of('compare', 'give ID ARM ARM, or ID/ARM ID/ARM, with the baseline first');
  if (isOfTwo) return [await readSide(client, first), await readSide(client, second)];
  const arms = await readArms(client, first);
  if (words.length === 3) return [pickSide(second, arms), pickSide(third, arms)];
  if (arms.length === 2) return arms as [Side, Side];
  const advice =
    arms.length > 2 ? 'Name two of them after it' : 'Compare it with an arm of another, as ID ID/ARM';
  throw InputError.of(first, `has ${plural(arms.length, 'arm')}. ${advice}:${listArmNames(arms)}`);
}

function nameSide(side: Side, other: Side): SideNames {
  const { experimentId } = side;
  return {
    short: armKey(side) === armKey(other) ? experimentId : createArmNamer([side, other], '/')(side),
    whole: `${experimentId}/${armKey(side)}`,
  };
}

export async function compare(words: string[], options: CompareOptions): Promise<void> {
  const { measure, withinWall, mayDiffer } = options;
  const client = await connect();
  const [baseline, candidate] = await readSides(client, words);
  const { experimentId: baselineExperiment, ...baselineArm } = baseline;
  const { experimentId, ...candidateArm } = candidate;
  const arms = { baseline: baselineArm, candidate: candidateArm, baselineExperiment };
  const { compare: compared } = await queryExperiment(client, experimentId, {
    compare: { __args: { ...arms, measure, withinWall, mayDiffer }, ...COMPARISON },
  });
  const counting = [
    measure && `the measure ${measure}`,
    withinWall && `only what ended within ${withinWall}`,
  ];
  printResult(
    options,
    { baseline, candidate, ...compared },
    formatComparison(
      compared,
      [nameSide(baseline, candidate), nameSide(candidate, baseline)],
      counting.filter(Boolean).join(', '),
      options.all ? Infinity : TASKS_SHOWN,
    ),
  );
}
