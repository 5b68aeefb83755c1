import { group } from 'd3-array';
import type { BoardGroup, TaskRecord } from '#libs/analysis/leaderboard';
import { percent } from '#libs/analysis/stats';
import {
  BOARD_LEGEND,
  type BoardArm,
  describeRanks,
  describeScore,
  formatTime,
  gatherWarnings,
  intervalText,
  tabulateTasks,
  TASK_COLUMNS,
  titleGroup,
} from '#libs/reports/words';
import { Aside, type Content, Folded, Link, List, Notice, Table } from './basics.js';
import { IntervalBar } from './forest.js';
import { type NumberedArm, NumberedName, TradeOffs } from './trade-offs.js';

const EXPERIMENTS_NAMED = 5;

type HrefOf = ((experimentId: string) => string) | undefined;

function Ranks({ arms, tasks }: { arms: NumberedArm[]; tasks: number }): Content {
  const rows = arms.map((arm) => [
    <>
      <NumberedName arm={arm} />
      <small>
        {Object.entries(arm.labels as object)
          .map((label) => label.join(': '))
          .join(', ')}
      </small>
    </>,
    <>
      <b>{describeScore(arm)}</b>
      <small>{intervalText(arm.interval)}</small>
    </>,
    <>
      {describeRanks(arm)}
      {arm.heldBack && <small class="warn">held back</small>}
    </>,
    `${arm.tasks}/${tasks}`,
    <>
      {arm.accepted}/{arm.scored}
      <small>{percent(arm.rate)}</small>
    </>,
    <IntervalBar interval={arm.interval} dot={arm.score} kind={arm.heldBack ? 'held' : undefined} />,
  ]);
  return (
    <Table
      kind="board"
      head={['Arm', 'Score, 95% interval', 'Ranks', 'Tasks', 'Accepted', 'Score, from 0 to 100%']}
      rows={rows}
    />
  );
}

function Sources({ arms, hrefOf }: { arms: NumberedArm[]; hrefOf: HrefOf }): Content {
  const rows = arms.map((arm) => [
    <NumberedName arm={arm} />,
    [
      arm.experiments
        .slice(0, EXPERIMENTS_NAMED)
        .map((id, index) => [index > 0 && ', ', <Link href={hrefOf?.(id)}>{id}</Link>]),
      arm.experiments.length > EXPERIMENTS_NAMED && ` and ${arm.experiments.length - EXPERIMENTS_NAMED} more`,
    ],
    arm.hardware.join('; '),
    formatTime(arm.lastRunAt),
  ]);
  return (
    <Folded title="Where the results come from">
      <Table head={['Arm', 'Experiments', 'Hardware', 'Last trial']} rows={rows} />
    </Folded>
  );
}

function Group({ own, members, hrefOf }: { own: BoardGroup; members: BoardArm[]; hrefOf: HrefOf }): Content {
  const arms = members.map((arm, index) => ({ ...arm, number: index + 1 }));
  const isNotice = ({ code }: { code: string }): boolean => code === own.kind || code === 'NO_SHARED_TASKS';
  const notes = [
    ...own.warnings.filter((warning) => !isNotice(warning)).map(({ message }) => message),
    ...gatherWarnings(arms).map(({ message, arms: about }) => (
      <>
        <b>
          {about.length === 1 ? 'Arm' : 'Arms'} {about.map(({ number }) => number).join(', ')}:
        </b>{' '}
        {message}
      </>
    )),
  ];
  return (
    <section class="card">
      <h2>{titleGroup(own, arms.length)}</h2>
      {own.warnings.filter(isNotice).map(({ message }) => (
        <Notice>{message}</Notice>
      ))}
      <Ranks arms={arms} tasks={own.tasks} />
      <div class="notes">
        <List items={notes} />
      </div>
      <Sources arms={arms} hrefOf={hrefOf} />
      <TradeOffs tradeOffs={own.tradeOffs} arms={arms} />
    </section>
  );
}

export function Board({
  board,
  hrefOf,
}: {
  board: { arms: BoardArm[]; groups: BoardGroup[] };
  hrefOf?: HrefOf;
}): Content {
  const armsOf = group(board.arms, (arm) => arm.group);
  return [
    <Aside>{BOARD_LEGEND}</Aside>,
    board.groups.map((own) => <Group own={own} members={armsOf.get(own.number) ?? []} hrefOf={hrefOf} />),
  ];
}

/** `all` are the records of one kind of result. */
export function TaskRecordsTable({ all, shown }: { all: TaskRecord[]; shown: TaskRecord[] }): Content {
  return <Table kind="wide" head={TASK_COLUMNS} rows={tabulateTasks(all, shown)} />;
}
