import { entryOf, type FrozenSpec, modelOn } from '#libs/spec';
import type { TrialGroup } from './factors.js';

export interface Warning {
  code: string;
  message: string;
}

/** Each hardware's share of the trials that ran, as text. Empty if none did. */
export function hardwareMixOf(groups: TrialGroup[]): string {
  const counts = new Map<string, number>();
  for (const { hardware, trials } of groups)
    if (hardware) counts.set(hardware, (counts.get(hardware) ?? 0) + trials);
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  return [...counts]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([hardware, count]) => `${hardware} ${Number(((100 * count) / total).toFixed(1))}%`)
    .join(', ');
}

/** How each node that `perNode` names served its model. */
function ownServings(spec: FrozenSpec, groups: TrialGroup[]): string[] {
  const servings = groups.flatMap(({ model, node }) => {
    if (node === null || !Object.hasOwn(entryOf(spec.models, model).perNode, node)) return [];
    const { engine, id, args } = modelOn(spec, model, node);
    return [`On ${node}, "${model}" was ${[id, ...args].join(' ')} on the engine "${engine}".`];
  });
  return [...new Set(servings)].sort();
}

/** `mixesDiffer`: the cells that are shown together did not all run on one mix of hardware. */
export function cellWarnings(spec: FrozenSpec, groups: TrialGroup[], mixesDiffer: boolean): Warning[] {
  const warnings: Warning[] = [];
  if (groups.some(({ scripted }) => scripted)) {
    warnings.push({
      code: 'SCRIPTED',
      message:
        'A scripted model gave these replies. They show the farm at work, and say nothing of a real model.',
    });
  }
  const mix = hardwareMixOf(groups);
  if (mixesDiffer && mix) {
    warnings.push({
      code: 'MIXED_HARDWARE',
      message: `This cell ran on ${mix}, and others on another mix. Wall limits favour the faster machine.`,
    });
  }
  const servings = ownServings(spec, groups);
  if (servings.length > 0) warnings.push({ code: 'SERVED_DIFFERENTLY', message: servings.join(' ') });
  if (groups.some(({ sharedEngine }) => sharedEngine)) {
    warnings.push({
      code: 'SHARED_ENGINE',
      message: 'Attempts overlapped on one engine, so their times depend on each other.',
    });
  }
  return warnings;
}
