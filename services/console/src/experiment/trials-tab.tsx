import { useState } from 'preact/hooks';
import { fields, type FieldsSelection, type Trial, type TrialStatus } from '#libs/client/graphql';
import { Breakable, type Content, Table } from '#libs/reports/components';
import { count, duration, inWords, orDash, nameArm, plural, testsText } from '#libs/reports/words';
import { experimentAddress, type Levels, pageAddress, trialAddress, useAddress } from '../addresses.js';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { PAGE_INFO } from '../api/fields.js';
import { AmendTrials } from '../parts/amend.js';
import { Filters, Pager, ParamSelect, toOptions } from '../parts/inputs.js';
import { Empty, Loaded } from '../parts/states.js';
import { STATUS_TONES, StatusBadge } from '../parts/status.js';

const PAGE_SIZE = 50;
/** A longer list is no help, and a cell of the matrix leads to any level. */
const MOST_LEVELS_LISTED = 1000;

const LISTED = {
  ...fields('id', 'model', 'agent', 'variant', 'task', 'repetition', 'status'),
  mainCause: { title: true },
  attempts: {
    ...fields('scored', 'wallMs', 'turns'),
    tests: fields('passed', 'total'),
    findings: { code: true },
  },
} as const;
type Listed = FieldsSelection<Trial, typeof LISTED>;

function TrialFilters({ id, where }: { id: string; where: Levels }): Content {
  const { get } = useAddress();
  const factors = useExperimentFields({ id }, { factors: fields('name', 'levels') }).data?.factors ?? [];
  const offered = factors.filter(
    ({ name, levels }) =>
      Object.hasOwn(where, name) || (levels.length > 1 && levels.length <= MOST_LEVELS_LISTED),
  );
  return (
    <Filters>
      <ParamSelect
        name="status"
        label="Status"
        none="Any"
        options={toOptions(Object.keys(STATUS_TONES), inWords)}
      />
      {offered.map(({ name, levels }) => (
        <ParamSelect
          key={name}
          name={`where.${name}`}
          label={name.charAt(0).toUpperCase() + name.slice(1)}
          none="Any"
          options={toOptions(levels.slice(0, MOST_LEVELS_LISTED))}
        />
      ))}
      {get('finding') && <ParamSelect name="finding" label="Finding" none="Any" options={[]} />}
    </Filters>
  );
}

function TrialsTable({
  experiment,
  trials,
  total,
}: {
  experiment: LiveExperiment;
  trials: Listed[];
  total: number;
}): Content {
  const revision = useRevision();
  const [ticked, setTicked] = useState<string[]>([]);
  const chosen = trials.map(({ id }) => id).filter((id) => ticked.includes(id));
  const rows = trials.map(({ id, model, agent, variant, task, repetition, status, mainCause, attempts }) => {
    const { wallMs = null, turns = null, tests, findings = [] } = attempts.find(({ scored }) => scored) ?? {};
    return [
      <div class="tickable">
        <input
          type="checkbox"
          aria-label={`Select ${id}`}
          checked={chosen.includes(id)}
          onChange={({ currentTarget }) =>
            setTicked(currentTarget.checked ? [...chosen, id] : chosen.filter((other) => other !== id))
          }
        />
        <div>
          <a href={trialAddress(id, { revision })}>
            {task}
            {repetition > 1 && ` (${repetition})`}
          </a>
          <small>
            <Breakable name={nameArm({ model, agent, variant })} />
          </small>
        </div>
      </div>,
      <StatusBadge status={status} />,
      <>
        {mainCause?.title}
        <small>{findings.map(({ code }) => code).join(', ')}</small>
      </>,
      tests && <span class="whole">{testsText(tests)} tests</span>,
      turns !== null && plural(turns, 'turn'),
      <span class="whole">{orDash(wallMs, duration)}</span>,
    ];
  });
  const [left, right] = chosen;
  return (
    <div class="card">
      <div class="toolbar">
        <p role="status">
          <b>{plural(total, 'trial')}</b>
          {chosen.length > 0 && `, ${count(chosen.length)} selected`}
        </p>
        <div class="actions">
          {chosen.length === 2 && (
            <a class="button" href={pageAddress('side-by-side', { left, right, revision })}>
              Side by side
            </a>
          )}
          {chosen.length > 0 && (
            <AmendTrials experiment={experiment} trialIds={chosen} onDone={() => setTicked([])} />
          )}
        </div>
      </div>
      <Table
        kind="wide listing"
        head={['Trial', 'Status', 'Cause and findings', 'Passed', 'Turns', 'Time']}
        rows={rows}
      />
    </div>
  );
}

export function TrialsTab({ experiment }: { experiment: LiveExperiment }): Content {
  const { get, getLevels } = useAddress();
  const revision = useRevision();
  const where = getLevels('where');
  const { model, agent, variant, task, ...others } = where;
  const filter = {
    model,
    agent,
    variant,
    task,
    where: others,
    status: get('status') as TrialStatus | null,
    finding: get('finding'),
  };
  const query = useExperimentFields(
    { id: experiment.id, stamp: experiment.stamp + experiment.running.join() },
    {
      trials: {
        __args: { ...filter, first: PAGE_SIZE, after: get('after'), revision },
        total: true,
        nodes: LISTED,
        pageInfo: PAGE_INFO,
      },
    },
  );
  return (
    <>
      <TrialFilters id={experiment.id} where={where} />
      <Loaded query={query}>
        {({ trials: { nodes, total, pageInfo } }) =>
          nodes.length === 0 ? (
            <Empty title="No trial fits.">
              <a href={experimentAddress(experiment.id, 'trials', { revision })}>Show all</a>
            </Empty>
          ) : (
            [
              <TrialsTable experiment={experiment} trials={nodes} total={total} />,
              <Pager pageInfo={pageInfo} />,
            ]
          )
        }
      </Loaded>
    </>
  );
}
