// What the terminal and the page both say of a leaderboard.

import { group, max } from 'd3-array';
import type {
  BoardArm as RankedArm,
  BoardGroup,
  CostMeasure,
  ResultKind,
  TaskFlag,
  TaskRecord,
} from '#libs/analysis/leaderboard';
import { percent } from '#libs/analysis/stats';
import { nameArm } from './arms.js';
import { describeJoules } from './energy.js';
import { count, duration, plural } from './numbers.js';

/** As the ledger or the API gives it. */
export type BoardArm = Omit<RankedArm, 'labels' | 'lastRunAt'> & {
  labels: unknown;
  lastRunAt: Date | string;
};

const HASH_CHARS = 8;
const LUCK = 0.05;

export const KIND_TITLES: Record<ResultKind, string> = {
  REAL: 'Real results',
  POOLED: 'Pooled results',
  IMPORTED: 'Imported results',
  SCRIPTED: 'Scripted results',
  CONTROL: 'Controls',
};

const FLAG_TITLES: Record<TaskFlag, string> = {
  INVERTED: 'weak arms do better',
  NONE_PASS: 'no arm passes',
  FLAKY: 'flaky',
  ALL_PASS: 'every arm passes',
};

export const BOARD_LEGEND =
  "The score is an arm's mean rate over all tasks of its table, and ~ marks one that is partly predicted. The interval is for tasks like these. A range of ranks holds the places that the results cannot tell apart.";

export function titleGroup({ kind, tasks }: BoardGroup, arms: number): string {
  return `${KIND_TITLES[kind]}: ${plural(arms, 'arm')} on ${plural(tasks, 'task')}`;
}

export function nameBoardArm(arm: BoardArm): string {
  const { distinction, kind, scripted, imported } = arm;
  const marks = [
    distinction,
    imported && 'imported',
    kind === 'CONTROL' ? 'no model' : scripted && 'scripted',
  ].filter(Boolean);
  return marks.length > 0 ? `${nameArm(arm)} (${marks.join(', ')})` : nameArm(arm);
}

export function describeRanks({ bestRank, worstRank }: BoardArm): string {
  return bestRank === worstRank ? String(bestRank) : `${bestRank} to ${worstRank}`;
}

export function describeScore({ score, coverage }: BoardArm): string {
  return `${coverage < 1 ? '~' : ''}${percent(score)}`;
}

export function describeCost(measure: CostMeasure, cost: number): string {
  return measure === 'TIME' ? duration(cost) : describeJoules(cost);
}

/** Each warning once, with the arms that it is about. */
export function gatherWarnings<Arm extends BoardArm>(
  arms: Arm[],
): { code: string; message: string; arms: Arm[] }[] {
  const all = arms.flatMap((arm) => arm.warnings.map((warning) => ({ ...warning, arm })));
  return [...group(all, ({ code, message }) => code + message).values()].map((own) => ({
    code: own[0]?.code ?? '',
    message: own[0]?.message ?? '',
    arms: own.map(({ arm }) => arm),
  }));
}

function describeFlag(flag: TaskFlag, { weakRate, strongRate, inversionP }: TaskRecord): string {
  if (flag !== 'INVERTED') return FLAG_TITLES[flag];
  const doubt = (inversionP ?? 1) > LUCK ? ', may be luck' : '';
  return `${FLAG_TITLES[flag]} (${percent(weakRate ?? 0)} against ${percent(strongRate ?? 0)}${doubt})`;
}

export const TASK_COLUMNS = [
  'Task',
  'Rate',
  'Accepted',
  'Arms that pass',
  'Arms with mixed results',
  'Flags',
];

/** The cells under `TASK_COLUMNS`. Versions of one name get the start of their hash. */
export function tabulateTasks(records: TaskRecord[], shown: TaskRecord[] = records): string[][] {
  const versions = group(records, ({ task }) => task);
  return shown.map((record) => {
    const { task, hash, onHost, rate, accepted, scored, arms, armsPassing, armsMixed, armsRepeated, flags } =
      record;
    const version = hash && versions.get(task)?.length !== 1 ? `@${hash.slice(0, HASH_CHARS)}` : '';
    return [
      `${task}${version}${onHost ? ' (on the host)' : ''}`,
      percent(rate),
      `${accepted}/${scored}`,
      `${armsPassing}/${arms}`,
      armsRepeated > 0 ? `${armsMixed}/${armsRepeated}` : '-',
      flags.map((flag) => describeFlag(flag, record)).join('; '),
    ];
  });
}

export function summariseFlags(records: TaskRecord[]): string {
  const counts = Object.entries(FLAG_TITLES).map(
    ([flag, title]) =>
      `${title}: ${count(records.filter(({ flags }) => flags.includes(flag as TaskFlag)).length)}`,
  );
  const isLone = max(records, ({ arms }) => arms) === 1;
  return `${plural(records.length, 'task')}; ${counts.join('; ')}.${isLone ? ' With one arm, only flakiness can show.' : ''}`;
}
