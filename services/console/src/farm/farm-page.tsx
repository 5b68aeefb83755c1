import { useContext } from 'preact/hooks';
import { Aside, type Content, Table } from '#libs/reports/components';
import { plural } from '#libs/reports/words';
import { experimentAddress, pageAddress } from '../addresses.js';
import { type Activity, ActivityContext } from '../api/farm.js';
import { SteerExperiment } from '../experiment/steering.js';
import { ExperimentsTable, useExperiments } from '../experiments/experiments-table.js';
import { Card, Dotted, Page } from '../parts/page.js';
import { Empty, Loaded, Loading } from '../parts/states.js';
import { describeTimeLeft, Progress, StateBadge } from '../parts/status.js';
import { NodeCard } from './node-card.js';

const RECENT_EXPERIMENTS = 5;

function Queue({ queue }: Pick<Activity, 'queue'>): Content {
  if (queue.length === 0)
    return (
      <Empty title="The queue is empty.">
        Submit an experiment with <code>trialfarm submit FILE</code>.
      </Empty>
    );
  const rows = queue.map(({ experimentId: id, name, state, counts, msLeft }) => [
    <a href={experimentAddress(id)}>{name}</a>,
    <StateBadge state={state} />,
    <Progress id={id} counts={counts} />,
    <span class="whole">{describeTimeLeft(msLeft) ?? '–'}</span>,
    <div class="actions" key={id}>
      <SteerExperiment experiment={{ id, name, state }} />
    </div>,
  ]);
  return (
    <>
      <Table
        kind="wide listing"
        head={['Experiment', 'State', 'Progress', 'Time', <span class="unseen">Controls</span>]}
        rows={rows}
      />
      {queue.length > 1 && <Aside>Each time is for that experiment with its nodes to itself.</Aside>}
    </>
  );
}

function Recent(): Content {
  return (
    <Loaded query={useExperiments({ first: RECENT_EXPERIMENTS })}>
      {({ nodes }) =>
        nodes.length > 0 && (
          <Card title="Newest experiments">
            <ExperimentsTable experiments={nodes} />
            <p>
              <a href={pageAddress('experiments')}>All experiments</a>
            </p>
          </Card>
        )
      }
    </Loaded>
  );
}

export function FarmPage(): Content {
  const activity = useContext(ActivityContext);
  if (!activity)
    return (
      <Page title="Farm">
        <Loading />
      </Page>
    );
  const { nodes, queue } = activity;
  const machines = activity.machines.filter(({ revoked }) => !revoked);
  const about = [
    `${machines.filter(({ online }) => online).length} of ${plural(machines.length, 'node')} online`,
    `${plural(nodes.flatMap(({ trials }) => trials).length, 'trial')} running`,
  ];
  return (
    <Page title="Farm" about={<Dotted parts={about} />}>
      {machines.length === 0 && (
        <Empty title="The farm has no node.">
          Start one with <code>trialfarm up</code>, or add a machine with <code>trialfarm invite</code>.
        </Empty>
      )}
      <div class="nodes">
        {machines.map((machine) => (
          <NodeCard
            key={machine.name}
            machine={machine}
            work={nodes.find(({ name }) => name === machine.name)}
          />
        ))}
      </div>
      <Card title="Queue">
        <Queue queue={queue} />
      </Card>
      <Recent />
    </Page>
  );
}
