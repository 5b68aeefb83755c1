import { group } from 'd3-array';
import type { BoardFilter, Leaderboard, TaskStats } from '#libs/analysis/leaderboard';
import { Aside, Board, type Content, Folded, Notice, TaskRecordsTable } from '#libs/reports/components';
import { count, formatTime, KIND_TITLES, summariseFlags } from '#libs/reports/words';
import { renderPage } from './page.js';

const MAX_FLAGGED_TASKS = 500;

function describeFilter({ tags, hardware, since, until }: BoardFilter): string {
  const parts = [
    tags.length > 0 && `on tasks tagged ${tags.join(' or ')}`,
    hardware.length > 0 && `on ${hardware.join(' or ')}`,
    since && `since ${formatTime(since)}`,
    until && `until ${formatTime(until)}`,
  ].filter(Boolean);
  return parts.length > 0 ? `Trials ${parts.join(', ')}` : 'The trials of every experiment';
}

function taskSection({ tasks }: TaskStats): Content {
  const parts = [...group(tasks, ({ kind }) => kind)].map(([kind, records]) => {
    const flagged = records.filter(({ flags }) => flags.length > 0);
    const more = flagged.length - MAX_FLAGGED_TASKS;
    return [
      <h3>{KIND_TITLES[kind]}</h3>,
      <p>{summariseFlags(records)}</p>,
      flagged.length > 0 && (
        <Folded title="The flagged tasks">
          <TaskRecordsTable all={records} shown={flagged.slice(0, MAX_FLAGGED_TASKS)} />
        </Folded>
      ),
      more > 0 && (
        <Aside>
          <code>trialfarm task stats</code> lists {count(more)} more.
        </Aside>
      ),
    ];
  });
  return parts.length > 0 && [<h2>Tasks</h2>, parts];
}

/** One file, which needs no other. */
export function renderLeaderboard(
  board: Leaderboard,
  stats: TaskStats,
  filter: BoardFilter,
  now: Date,
): string {
  return renderPage('Leaderboard', [
    <h1>Leaderboard</h1>,
    <p>
      {describeFilter(filter)}, as of {formatTime(now)}.
    </p>,
    board.arms.length > 0 ? (
      <Board board={board} />
    ) : (
      <Notice>None of them has been accepted or rejected.</Notice>
    ),
    taskSection(stats),
  ]);
}
