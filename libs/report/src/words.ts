import type { Arm, FrozenSpec } from '#libs/spec';
import type { Counts, Split, StatedDecision, Tie } from '#libs/stats';

const SPLITS_NAMED = 3;

export function count(value: number): string {
  return value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${count(ms / 1000)} s`;
  return ms < 7_200_000 ? `${count(ms / 60_000)} min` : `${count(ms / 3_600_000)} h`;
}

/** Such as "Wall limit" for WALL_LIMIT. */
export function inWords(code: string): string {
  return code.charAt(0) + code.slice(1).toLowerCase().replaceAll('_', ' ');
}

export function fraction({ accepted, rejected }: Counts): string {
  return `${accepted}/${accepted + rejected}`;
}

/** The trials that a rate leaves out. Empty if there are none. */
export function unscored({ planned, accepted, rejected, ...closed }: Counts): string {
  const pending = planned - accepted - rejected - closed.invalid - closed.errored - closed.skipped;
  return Object.entries({ ...closed, pending })
    .flatMap(([status, trials]) => (trials > 0 ? `${trials} ${status}` : []))
    .join(', ');
}

/** Leaves out the factors that all arms share. */
export function armNamer({
  models,
  agents,
  variants,
}: Pick<FrozenSpec, 'models' | 'agents' | 'variants'>): (arm: Arm) => string {
  const varies = [models, agents, variants].map((entries) => Object.keys(entries).length > 1);
  return ({ model, agent, variant }) =>
    [model, agent, variant].filter((_, index) => varies[index]).join(' / ') || model;
}

export function marksOf({ ranOn, registered, amended, originalOutcome }: StatedDecision): string[] {
  return [
    registered ? 'registered in advance' : 'not registered in advance',
    `on ${ranOn.toLowerCase()} tasks`,
    ...(amended ? [`amended; at first ${originalOutcome}`] : []),
  ];
}

function leadOf(splits: Split[], side: 'first' | 'second'): string {
  const other = side === 'first' ? 'second' : 'first';
  const led = splits.filter((split) => split[side] > split[other]);
  const named = led
    .slice(0, SPLITS_NAMED)
    .map((split) => `${split.name} (${split[side]} against ${split[other]} of ${split.pairs})`);
  return named.join(', ') + (led.length > SPLITS_NAMED ? ` and ${led.length - SPLITS_NAMED} more` : '');
}

/** For the ties in which each arm leads somewhere, those that hide most first. Tags speak before single tasks. */
export function tieSentences(ties: Tie[], nameOf: (arm: Arm) => string, most: number): string[] {
  const lead = (splits: Split[], sign: number): number =>
    splits.reduce((sum, { first, second }) => sum + Math.max(0, sign * (first - second)), 0);
  const hidden = (splits: Split[]): number => Math.min(lead(splits, 1), lead(splits, -1));
  return ties
    .filter(({ tasks }) => hidden(tasks) > 0)
    .sort((a, b) => hidden(b.tasks) - hidden(a.tasks))
    .slice(0, most)
    .map(({ first, second, tags, tasks }) => {
      const [splits, kind] = hidden(tags) > 0 ? [tags, 'tasks tagged '] : [tasks, ''];
      return `${nameOf(first)} did better on ${kind}${leadOf(splits, 'first')}; ${nameOf(second)} on ${kind}${leadOf(splits, 'second')}.`;
    });
}
