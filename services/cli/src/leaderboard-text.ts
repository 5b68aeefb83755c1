import { group } from 'd3-array';
import {
  type BoardArm,
  type BoardGroup,
  KIND_NOTICES,
  type Leaderboard,
  type TaskStats,
  type TradeOff,
} from '#libs/analysis/leaderboard';
import { percent } from '#libs/analysis/stats';
import {
  BOARD_LEGEND,
  describeCost,
  describeRanks,
  describeScore,
  gatherWarnings,
  KIND_TITLES,
  nameBoardArm,
  summariseFlags,
  tabulateTasks,
  TASK_COLUMNS,
  titleGroup,
} from '#libs/reports/words';
import { plain, table } from './terminal.js';

/** The table library takes quadratic time, so a long table is drawn in parts. */
const ROWS_PER_TABLE = 250;

function drawTables(head: string[], rows: string[][]): string[] {
  const parts = group(rows, (_, index) => Math.floor(index / ROWS_PER_TABLE));
  return [...parts.values()].map((part) =>
    table(
      head,
      part.map((cells) => cells.map(plain)),
    ),
  );
}

function describeFront({ measure, hardware, tasks, points }: TradeOff, numbers: Map<string, number>): string {
  const front = points
    .filter(({ onFront }) => onFront)
    .map(
      ({ arm, cost, measuredTasks }) =>
        `#${numbers.get(arm)} at ${measuredTasks < tasks ? '~' : ''}${describeCost(measure, cost)}`,
    );
  return `Best trade-offs of score and ${measure.toLowerCase()}${hardware === null ? '' : ` on ${hardware}`}: ${front.join(', ')} a trial.`;
}

function formatGroup(own: BoardGroup, arms: BoardArm[]): string {
  const numbers = new Map(arms.map(({ id }, index) => [id, index + 1]));
  const rows = arms.map((arm, index) => [
    String(index + 1),
    nameBoardArm(arm),
    describeScore(arm),
    `${percent(arm.interval.low)} to ${percent(arm.interval.high)}`,
    describeRanks(arm),
    `${arm.tasks}/${own.tasks}`,
    `${arm.accepted}/${arm.scored}`,
  ]);
  return [
    titleGroup(own, arms.length),
    ...drawTables(['#', 'arm', 'score', '95% interval', 'ranks', 'tasks', 'accepted'], rows),
    ...own.tradeOffs
      .filter(({ points }) => points.length > 1)
      .map((tradeOff) => describeFront(tradeOff, numbers)),
    ...own.warnings.map(({ code, message }) => `${code}: ${message}`),
    ...gatherWarnings(arms).map(
      ({ code, message, arms: about }) =>
        `${code} (${about.map(({ id }) => `#${numbers.get(id)}`).join(', ')}): ${message}`,
    ),
  ].join('\n');
}

export function formatLeaderboard({ arms, groups }: Leaderboard): string {
  const armsOf = group(arms, (arm) => arm.group);
  return [...groups.map((own) => formatGroup(own, armsOf.get(own.number) ?? [])), BOARD_LEGEND].join('\n\n');
}

export function formatTaskStats({ tasks }: TaskStats): string {
  const head = TASK_COLUMNS.map((title) => title.toLowerCase());
  const parts = [...group(tasks, ({ kind }) => kind)].map(([kind, records]) =>
    [
      KIND_TITLES[kind],
      ...drawTables(head, tabulateTasks(records)),
      summariseFlags(records),
      ...(KIND_NOTICES[kind] ? [`${kind}: ${KIND_NOTICES[kind]}`] : []),
    ].join('\n'),
  );
  return parts.join('\n\n');
}
