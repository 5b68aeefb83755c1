import { group } from 'd3-array';
import type { ResultKind } from '#libs/client/graphql';
import { Aside, Board, type Content, TaskRecordsTable } from '#libs/reports/components';
import { count, KIND_TITLES, summariseFlags } from '#libs/reports/words';
import { experimentAddress, useAddress } from '../addresses.js';
import { api, useApi } from '../api/client.js';
import { INTERVAL, WARNING } from '../api/fields.js';
import { Filters, ParamCheckbox, ParamText } from '../parts/inputs.js';
import { Card, Page } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';

const MOST_TASKS = 1000;

const BOARD = {
  arms: {
    __scalar: true,
    labels: true,
    experiments: true,
    hardware: true,
    interval: INTERVAL,
    warnings: WARNING,
  },
  groups: { __scalar: true, warnings: WARNING, tradeOffs: { __scalar: true, points: { __scalar: true } } },
} as const;

interface BoardFilter
  extends Record<'tags' | 'hardware', string[] | undefined>, Record<'since' | 'until', string | null> {
  pool: boolean;
}

function useBoardFilter(): BoardFilter {
  const { get } = useAddress();
  const listOf = (name: string): string[] | undefined =>
    get(name)
      ?.split(',')
      .map((part) => part.trim())
      .filter(Boolean);
  return {
    tags: listOf('tag'),
    hardware: listOf('hardware'),
    since: get('since'),
    until: get('until'),
    pool: get('pool') !== null,
  };
}

function BoardFilters({ children }: { children?: Content }): Content {
  return (
    <Filters submit="Apply">
      <ParamText name="tag" label="Tags" hint="go, rust" />
      <ParamText name="hardware" label="Hardware" hint="4090" />
      <ParamText name="since" label="Since" hint="30d" />
      <ParamText name="until" label="Until" hint="2026-03-01" />
      <ParamCheckbox name="pool" label="Pool real, imported and scripted" />
      {children}
    </Filters>
  );
}

function NoResults(): Content {
  return (
    <Empty title="No scored trial fits.">
      This page gathers the accepted and rejected trials of every experiment.
    </Empty>
  );
}

export function LeaderboardPage(): Content {
  const filter = useBoardFilter();
  const query = useApi(['leaderboard', filter], () =>
    api.query({ leaderboard: { __args: filter, ...BOARD } }),
  );
  return (
    <Page title="Leaderboard" about="The arms of every experiment, on the tasks that link them">
      <BoardFilters />
      <Loaded query={query}>
        {({ leaderboard }) =>
          leaderboard.arms.length === 0 ? (
            <NoResults />
          ) : (
            <Board board={leaderboard} hrefOf={(id) => experimentAddress(id)} />
          )
        }
      </Loaded>
    </Page>
  );
}

export function TasksPage(): Content {
  const filter = useBoardFilter();
  const isFlaggedOnly = useAddress().get('flagged') !== null;
  const query = useApi(['tasks', filter], () =>
    api.query({ taskStats: { __args: filter, tasks: { __scalar: true, flags: true, tags: true } } }),
  );
  return (
    <Page title="Tasks" about="Each task's record across experiments, the hardest first">
      <BoardFilters>
        <ParamCheckbox name="flagged" label="Flagged only" />
      </BoardFilters>
      <Loaded query={query}>
        {({ taskStats: { tasks } }) =>
          tasks.length === 0 ? (
            <NoResults />
          ) : (
            [...group(tasks, ({ kind }): ResultKind => kind)].map(([kind, records]) => {
              const shown = records.filter(({ flags }) => flags.length > 0 || !isFlaggedOnly);
              return (
                <Card title={KIND_TITLES[kind]}>
                  <p>{summariseFlags(records)}</p>
                  {shown.length > 0 && <TaskRecordsTable all={records} shown={shown.slice(0, MOST_TASKS)} />}
                  {shown.length > MOST_TASKS && (
                    <Aside>
                      <code>trialfarm task stats</code> lists {count(shown.length - MOST_TASKS)} more.
                    </Aside>
                  )}
                </Card>
              );
            })
          )
        }
      </Loaded>
    </Page>
  );
}
