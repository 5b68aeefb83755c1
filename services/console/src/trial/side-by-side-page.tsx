import { fields } from '#libs/client/graphql';
import { type Content, Folded, Notice } from '#libs/reports/components';
import { duration, findMainAttempt, inWords, nameArm, plural } from '#libs/reports/words';
import { experimentAddress, pageAddress, type Params, trialAddress, useAddress } from '../addresses.js';
import { useExperimentFields, useLiveExperiment, useRevision } from '../api/experiment.js';
import { type Option, ParamSelect } from '../parts/inputs.js';
import { Dotted, Page, Tabs } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { StatusBadge } from '../parts/status.js';
import { AttemptTab, TRIAL_TABS } from './attempt-tab.js';
import { Summary } from './summary.js';
import { experimentIdOf, type Links, type Trial, useTrial } from './trial.js';

const TRIALS_OFFERED = 500;

/** Of two experiments, the address gives the revision of the right trial's, which is a comparison's candidate. */
function useRevisionOf(id: string): number | undefined {
  const revision = useRevision();
  return experimentIdOf(useAddress().get('right') ?? id) === experimentIdOf(id) ? revision : undefined;
}

function Column({ id, tab }: { id: string; tab: string }): Content {
  const revision = useRevisionOf(id);
  const to = (params: Params): string => trialAddress(id, { ...params, revision });
  const links: Links = {
    toTurn: (turn) => to({ turn }),
    toArtifact: (artifact) => to({ tab: 'artifacts', artifact }),
    toTab: (name) => to({ tab: name }),
  };
  return (
    <Loaded query={useTrial(id, revision, useLiveExperiment(experimentIdOf(id)).data)}>
      {(trial) => {
        const attempt = findMainAttempt(trial);
        const about = [
          trial.task,
          `repetition ${trial.repetition}`,
          attempt?.wallMs && duration(attempt.wallMs),
          attempt?.turns && plural(attempt.turns, 'turn'),
          attempt?.scripted && 'scripted',
        ];
        return (
          <>
            <h2>
              <a href={to({})}>{nameArm(trial)}</a> <StatusBadge status={trial.status} />
            </h2>
            <p class="about">
              <Dotted parts={about} />
            </p>
            {revision !== undefined && <Notice>This is the trial in revision {revision}.</Notice>}
            <Folded title={trial.mainCause?.title ?? plural(attempt?.findings.length ?? 0, 'finding')}>
              <Summary trial={trial} attempt={attempt} links={links} />
            </Folded>
            <AttemptTab key={attempt?.id} tab={tab} trial={trial} attempt={attempt} links={links} />
          </>
        );
      }}
    </Loaded>
  );
}

function Pair({ left, tab }: { left: Trial; tab: string }): Content {
  const { get } = useAddress();
  const query = useExperimentFields(
    { id: experimentIdOf(left.id) },
    {
      trials: {
        __args: { task: left.task, first: TRIALS_OFFERED, revision: useRevisionOf(left.id) },
        nodes: fields('id', 'model', 'agent', 'variant', 'repetition', 'status'),
      },
    },
  );
  return (
    <Loaded query={query}>
      {({ trials: { nodes } }) => {
        const others = nodes.filter(({ id }) => id !== left.id);
        // One that came out otherwise shows most.
        const usual =
          others.find(({ status }) => status === (left.status === 'ACCEPTED' ? 'REJECTED' : 'ACCEPTED')) ??
          others[0];
        const right = get('right') ?? usual?.id;
        const optionsFrom = (first: string | undefined): Option[] =>
          nodes
            .toSorted((a, b) => Number(b.id === first) - Number(a.id === first))
            .map((trial) => [
              trial.id,
              `${nameArm(trial)}, repetition ${trial.repetition}: ${trial.status.toLowerCase()}`,
            ]);
        return (
          <div class="pair">
            <div>
              <ParamSelect name="left" label="One trial" options={optionsFrom(left.id)} />
              <Column key={left.id} id={left.id} tab={tab} />
            </div>
            <div>
              <ParamSelect name="right" label="The other" options={optionsFrom(usual?.id)} />
              {right ? (
                <Column key={right} id={right} tab={tab} />
              ) : (
                <Empty title="The experiment has no other trial of this task." />
              )}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

function Chosen({ id }: { id: string }): Content {
  const { get, hrefWith } = useAddress();
  const revision = useRevisionOf(id);
  const query = useTrial(id, revision);
  const tab = get('tab') ?? 'conversation';
  const trail: [string, string][] = [
    ['Experiments', pageAddress('experiments')],
    [experimentIdOf(id), experimentAddress(experimentIdOf(id), '', { revision })],
  ];
  return (
    <Page title={query.data ? `${query.data.task}, side by side` : 'Side by side'} trail={trail}>
      <Tabs
        label="Trials"
        tabs={TRIAL_TABS.map((name) => ({
          text: inWords(name.toUpperCase()),
          href: hrefWith({ tab: name }),
          isCurrent: name === tab,
        }))}
      />
      <Loaded query={query}>{(left) => <Pair left={left} tab={tab} />}</Loaded>
    </Page>
  );
}

export function SideBySidePage(): Content {
  const left = useAddress().get('left');
  return left ? (
    <Chosen id={left} />
  ) : (
    <Page title="Side by side">
      <Empty title="No trial is chosen.">Open a trial, and choose Compare.</Empty>
    </Page>
  );
}
