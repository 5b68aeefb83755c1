import type { TrialStatus } from '#libs/protocol';
import { BUILT_IN_FACTORS, entryOf, type FrozenSpec, InputError, nearest } from '#libs/spec';

/** Trials that are alike in everything that a matrix can tell apart. */
export interface TrialGroup {
  model: string;
  agent: string;
  variant: string;
  task: string;
  /** Of the scored attempt, or the node that the trial is planned for. */
  node: string | null;
  hardware: string | null;
  scripted: boolean;
  sharedEngine: boolean;
  status: TrialStatus;
  trials: number;
}

export const NO_LEVEL = '(none)';

export interface Factor {
  /** A trial stands under each of its task's tags. Other factors give one level. */
  levelsOf(group: TrialGroup): string[];
  /** The levels that the spec names, in its order. */
  declared: string[];
}

function labelFactor(spec: FrozenSpec, label: string): Factor {
  const valueIn = ({ labels }: { labels: Record<string, string> }): string | undefined =>
    Object.hasOwn(labels, label) ? labels[label] : undefined;
  const arms = [...Object.values(spec.models), ...Object.values(spec.variants)];
  const declared = arms.flatMap((arm) => valueIn(arm) ?? []);
  if (declared.length === 0) {
    const valid = [...BUILT_IN_FACTORS, ...arms.flatMap(({ labels }) => Object.keys(labels))];
    throw InputError.of('matrix', `"${label}" is not a factor; the nearest is "${nearest(label, valid)}"`);
  }
  return {
    declared,
    levelsOf: ({ model, variant }) => [
      valueIn(entryOf(spec.variants, variant)) ?? valueIn(entryOf(spec.models, model)) ?? NO_LEVEL,
    ],
  };
}

export function factorOf(spec: FrozenSpec, name: string): Factor {
  switch (name) {
    case 'model':
    case 'agent':
    case 'variant':
      return { declared: Object.keys(spec[`${name}s`]), levelsOf: (group) => [group[name]] };
    case 'task':
      return { declared: spec.tasks.map((task) => task.name), levelsOf: ({ task }) => [task] };
    case 'node':
    case 'hardware':
      return { declared: [], levelsOf: (group) => [group[name] ?? NO_LEVEL] };
    case 'tag': {
      const tags = new Map(
        spec.tasks.map((task) => [task.name, task.tags.length > 0 ? task.tags : [NO_LEVEL]]),
      );
      return { declared: [], levelsOf: ({ task }) => [...new Set(tags.get(task))] };
    }
    default:
      return labelFactor(spec, name);
  }
}
