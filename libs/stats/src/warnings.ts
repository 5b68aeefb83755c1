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

/** `mixesDiffer`: the cells that are shown together did not all run on one mix of hardware. */
export function cellWarnings(groups: TrialGroup[], mixesDiffer: boolean): Warning[] {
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
  return warnings;
}
