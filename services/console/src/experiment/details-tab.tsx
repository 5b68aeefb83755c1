import { type Amendment, fields, type FieldsSelection } from '#libs/client/graphql';
import type { FrozenSpec } from '#libs/core/spec';
import { Aside, Block, type Content, Folded, List, Method, Table } from '#libs/reports/components';
import { count, inWords, plural } from '#libs/reports/words';
import { experimentAddress, trialAddress } from '../addresses.js';
import { type LiveExperiment, useExperimentFields } from '../api/experiment.js';
import { Card } from '../parts/page.js';
import { Loaded } from '../parts/states.js';
import { Time } from '../parts/status.js';
import { WorkflowLink } from '../parts/workflow-link.js';

const MOVES_SHOWN = 200;

const AMENDMENT = {
  ...fields('kind', 'reason', 'revision', 'createdAt', 'finished'),
  moved: fields('trialId', 'statusBefore', 'status'),
} as const;

function Amendments({
  id,
  amendments,
}: {
  id: string;
  amendments: FieldsSelection<Amendment, typeof AMENDMENT>[];
}): Content {
  const rows = amendments.map(({ kind, reason, revision, createdAt, finished, moved }) => {
    const moves = moved.slice(0, MOVES_SHOWN).map(({ trialId, statusBefore, status }) => (
      <>
        <a href={trialAddress(trialId, { revision })}>{trialId.slice(id.length + 1)}</a>:{' '}
        {inWords(statusBefore)} → {inWords(status)}
      </>
    ));
    const changed =
      moved.length > 0 ? (
        <Folded title={plural(moved.length, 'trial')}>
          <List items={moves} />
          {moved.length > moves.length && (
            <Aside>{count(moved.length - moves.length)} more are left out.</Aside>
          )}
        </Folded>
      ) : (
        'no trial'
      );
    return [
      finished ? (
        <a href={experimentAddress(id, '', { revision })}>Revision {revision}</a>
      ) : (
        `Revision ${revision}`
      ),
      inWords(kind),
      reason,
      <Time at={createdAt} />,
      finished ? changed : 'under way',
    ];
  });
  return <Table kind="wide" head={['Makes', 'Kind', 'Reason', 'Asked for', 'Changed']} rows={rows} />;
}

export function DetailsTab({ experiment }: { experiment: LiveExperiment }): Content {
  const { id, state, revision, amendments } = experiment;
  const query = useExperimentFields(
    { id, stamp: JSON.stringify([state, revision, amendments]) },
    {
      ...fields('spec', 'specHash'),
      amendments: AMENDMENT,
      preflight: { ...fields('kind', 'subject', 'place', 'stopped'), problems: fields('message') },
    },
  );
  return (
    <Loaded query={query}>
      {({ spec, specHash, preflight, amendments: made }) => {
        const troubled = preflight.filter(({ problems }) => problems.length > 0);
        const rows = troubled.map(({ kind, subject, place, stopped, problems }) => [
          <>
            {subject}{' '}
            <small>
              {kind.toLowerCase()}
              {place && ` on ${place}`}
            </small>
          </>,
          <>
            {stopped && <b class="bad">It stopped its trials. </b>}
            {problems.map(({ message }) => message).join(' ')}
          </>,
        ]);
        return (
          <>
            <Card title="How it was made">
              <Method experiment={{ ...experiment, spec: spec as FrozenSpec, specHash }} />
              <Folded title="The frozen spec">
                <Block>{JSON.stringify(spec, null, 2)}</Block>
              </Folded>
              {!experiment.importedFrom && (
                <p>
                  <WorkflowLink id={id} />
                </p>
              )}
            </Card>
            {made.length > 0 && (
              <Card title="Amendments">
                <Amendments id={id} amendments={made} />
              </Card>
            )}
            {preflight.length > 0 && (
              <Card title="Preflight">
                <p>
                  {count(preflight.length - troubled.length)} of {plural(preflight.length, 'check')} found no
                  problem.
                </p>
                {rows.length > 0 && <Table head={['Of', 'Problem']} rows={rows} />}
              </Card>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
