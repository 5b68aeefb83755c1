import { meanOf } from '#libs/core/collections';
import { firstComeFirstServed, type Outcome, type Scenario, simulate } from '#libs/scheduling/placement';
import type { Figure, Row } from '../figure.js';
import { buildFleet } from './fleet.js';

const MINUTE_MS = 60_000;
/** Placement is tuned on seeds below 1,000, and never on these. */
const FIRST_SEED = 2_000_000;

const FLEET = buildFleet('like', 20, 12 * MINUTE_MS);
const FEW_TASKS: Scenario = {
  ...FLEET,
  models: FLEET.models.map((model) => ({ ...model, loadMs: 8 * MINUTE_MS })),
  taskSpread: 0.4,
  trialSpread: 0.2,
};
const EARLIER_TRIALS = FLEET.nodes.map(({ name, speed }) => ({
  node: name,
  experimentId: 'earlier',
  model: 'other',
  trials: 100,
  meanMs: (10 * MINUTE_MS) / speed,
}));

function measure(
  name: string,
  more: Partial<Scenario>,
  seeds: number,
  hasTargets: boolean = false,
): Figure[] {
  const outcomes = Array.from({ length: seeds }, (_, index) =>
    simulate({ ...FEW_TASKS, ...more, seed: FIRST_SEED + index }),
  );
  const against = (bound: string, boundMs: (outcome: Outcome) => number, isTarget: boolean): Figure[] => {
    const ratios = outcomes.map((outcome) => outcome.makespanMs / boundMs(outcome));
    const what = `Simulated: 20 tasks, ${name}, against ${bound}`;
    return [
      {
        what: `${what}, on average`,
        value: meanOf(ratios, (ratio) => ratio),
        spread: ratios,
        ...(isTarget && { atMost: 1.1 }),
      },
      { what: `${what}, at worst`, value: Math.max(...ratios), ...(isTarget && { atMost: 1.25 }) },
    ];
  };
  return [
    ...against('the lower bound', ({ lowerBoundMs }) => lowerBoundMs, hasTargets),
    ...(more.placement === 'any'
      ? []
      : against('the divided bound', ({ dividedBoundMs }) => dividedBoundMs, false)),
    {
      what: `Simulated: 20 tasks, ${name}, loads`,
      value: meanOf(outcomes, ({ loads }) => loads),
      spread: outcomes.map(({ loads }) => loads),
    },
  ];
}

export const placement: Row = async (sized) => [
  ...measure('`any`', { placement: 'any' }, sized(100)),
  ...measure('`like` on a new farm', {}, sized(100), true),
  ...measure("`like` on a farm that knows its nodes' speeds", { trialDurations: EARLIER_TRIALS }, sized(100)),
  ...measure(
    'first come, first served under `any`',
    { placement: 'any', policy: firstComeFirstServed },
    sized(100),
  ),
];
