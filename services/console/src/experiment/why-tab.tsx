import { percent } from '#libs/analysis/stats';
import { type FailureGroup, fields, type FieldsSelection, type NameCount } from '#libs/client/graphql';
import { Aside, type Content, Facts, FailedTest, Link, List } from '#libs/reports/components';
import { count, plural, shortened } from '#libs/reports/words';
import { type Levels, pageAddress, trialAddress, useAddress } from '../addresses.js';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { Advice } from '../parts/advice.js';
import { Filters } from '../parts/inputs.js';
import { Empty, Loaded } from '../parts/states.js';
import { ArmSelect, trialsAddress, useArms } from './arms.js';

const SHOWN = { names: 8, tests: 3, reasons: 3, reasonChars: 400 };
const EXAMPLES = { atFirst: 3, most: 1000 };

/** By the kind of their cause. All others are rejected. */
const STATUSES: Record<string, string> = { SKIPPED: 'SKIPPED', ERROR: 'ERRORED', INVALID: 'INVALID' };
const COUNTED = fields('name', 'trials');
const GROUP = {
  ...fields('trials', 'trialsRead', 'examples', 'testsOmitted'),
  cause: fields('kind', 'title', 'advice'),
  arms: COUNTED,
  tasks: COUNTED,
  checks: COUNTED,
  findings: COUNTED,
  tests: fields('task', 'name', 'message', 'trials', 'trialId'),
  reasons: fields('text', 'trials', 'trialId'),
} as const;

interface GroupProps {
  id: string;
  where: Levels;
  group: FieldsSelection<FailureGroup, typeof GROUP>;
  /** Of all groups. */
  failed: number;
}

function listNames(names: Pick<NameCount, 'name' | 'trials'>[], hrefOf?: (name: string) => string): Content {
  const links = names
    .slice(0, SHOWN.names)
    .map(({ name, trials }, index) => [
      index > 0 && ', ',
      <Link href={hrefOf?.(name)}>{name}</Link>,
      ` (${count(trials)})`,
    ]);
  return (
    names.length > 0 && [
      links,
      names.length > SHOWN.names && `, and ${count(names.length - SHOWN.names)} more`,
    ]
  );
}

function Group({ id, where, group, failed }: GroupProps): Content {
  const { cause, trials, trialsRead, tests, reasons } = group;
  const { get, hrefWith } = useAddress();
  const revision = useRevision();
  const isWhole = get('cause') === cause.title;
  const examples = isWhole ? group.examples : group.examples.slice(0, EXAMPLES.atFirst);
  const linkTo = (trialId: string, text: Content): Content => (
    <a href={trialAddress(trialId, { revision })}>{text}</a>
  );
  return (
    <section class="card cause">
      <div class="toolbar">
        <h2>{cause.title}</h2>
        <p>
          <b>{plural(trials, 'trial')}</b> <small>{percent(trials / failed)}</small>
        </p>
      </div>
      <div class="bar" aria-hidden="true">
        <i class="rejected" style={{ width: percent(trials / failed) }} />
      </div>
      <Advice text={cause.advice} />
      {tests.slice(0, isWhole ? undefined : SHOWN.tests).map((test) => (
        <FailedTest
          name={test.name}
          message={test.message}
          note={linkTo(test.trialId, `${test.task}, in ${plural(test.trials, 'trial')}`)}
        />
      ))}
      {tests.length === 0 && (
        <List
          items={reasons.slice(0, isWhole ? undefined : SHOWN.reasons).map((reason) => (
            <>
              {shortened(reason.text, SHOWN.reasonChars)}{' '}
              <small>{linkTo(reason.trialId, `in ${plural(reason.trials, 'trial')}`)}</small>
            </>
          ))}
        />
      )}
      {trialsRead < trials && (
        <Aside>Tests and reasons are counted over {count(trialsRead)} of these trials.</Aside>
      )}
      {group.testsOmitted > 0 && (
        <Aside>
          Not named, since they are withheld or were cut: {plural(group.testsOmitted, 'failed test')}.
        </Aside>
      )}
      <Facts
        entries={[
          ['Arms', group.arms.length > 1 && listNames(group.arms)],
          ['Tasks', listNames(group.tasks, (task) => hrefWith({ 'where.task': task, cause: cause.title }))],
          ['Checks', listNames(group.checks)],
          [
            'Findings',
            listNames(group.findings, (finding) =>
              trialsAddress(id, where, { finding, status: STATUSES[cause.kind] ?? 'REJECTED', revision }),
            ),
          ],
          [
            examples.length < trials ? 'Examples' : 'Trials',
            <>
              {examples.map((trialId) => (
                <div>{linkTo(trialId, trialId.slice(id.length + 1))}</div>
              ))}
              {!isWhole && (trials > examples.length || tests.length > SHOWN.tests) && (
                <a class="button" href={hrefWith({ cause: cause.title })}>
                  Show {trials > EXAMPLES.most ? count(EXAMPLES.most) : 'all'}
                </a>
              )}
            </>,
          ],
        ]}
      />
    </section>
  );
}

export function WhyTab({ experiment }: { experiment: LiveExperiment }): Content {
  const { id } = experiment;
  const { get, getLevels, hrefWith } = useAddress();
  const where = getLevels('where');
  const { model, agent, variant, task } = where;
  const cause = get('cause');
  const examples = cause ? EXAMPLES.most : EXAMPLES.atFirst;
  const query = useExperimentFields(experiment, {
    failures: {
      __args: { model, agent, variant, task, examples, revision: useRevision() },
      ...fields('planned', 'accepted', 'unfinished'),
      groups: GROUP,
    },
  });
  return (
    <>
      <Filters>
        <ArmSelect
          label="Arm"
          prefix="where"
          none="All arms"
          arms={useArms(id).data?.matrix.rows ?? []}
          chosen={where}
        />
        <a class="button" href={pageAddress('search', { experiment: id, model, agent })}>
          Search the transcripts
        </a>
      </Filters>
      <Loaded query={query}>
        {({ failures: { planned, accepted, unfinished, groups } }) => {
          const failed = planned - accepted - unfinished;
          if (failed === 0)
            return (
              <Empty title={unfinished > 0 ? 'No trial has failed so far.' : 'Every trial is accepted.'} />
            );
          const chosen = groups.filter((group) => group.cause.title === cause);
          return [
            <p>
              {count(failed)} of {plural(planned - unfinished, unfinished > 0 ? 'finished trial' : 'trial')}{' '}
              {failed === 1 ? 'is' : 'are'} not accepted. Each counts once, under its main cause.{' '}
              {cause && <a href={hrefWith({ cause: null, 'where.task': null })}>Show all causes</a>}{' '}
            </p>,
            (chosen.length > 0 ? chosen : groups).map((group) => (
              <Group key={group.cause.title} id={id} where={where} group={group} failed={failed} />
            )),
          ];
        }}
      </Loaded>
    </>
  );
}
