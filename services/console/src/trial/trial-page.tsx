import { useEffect, useRef } from 'preact/hooks';
import { type Content, Notice } from '#libs/reports/components';
import { count, duration, findMainAttempt, inWords, nameArm, orDash, plural } from '#libs/reports/words';
import { experimentAddress, pageAddress, trialAddress, useAddress } from '../addresses.js';
import { type LiveExperiment, useLiveExperiment, useRevision } from '../api/experiment.js';
import { trialsAddress } from '../experiment/arms.js';
import { AmendTrials } from '../parts/amend.js';
import { Select } from '../parts/inputs.js';
import { Dotted, Page, Tabs } from '../parts/page.js';
import { Loaded } from '../parts/states.js';
import { StatusBadge } from '../parts/status.js';
import { WorkflowLink } from '../parts/workflow-link.js';
import { AttemptTab, TRIAL_TABS } from './attempt-tab.js';
import { Summary } from './summary.js';
import { experimentIdOf, isOpen, type Links, type Trial, useTrial } from './trial.js';

function AttemptSelect({ trial, chosen }: { trial: Trial; chosen: number }): Content {
  const { change } = useAddress();
  const options = trial.attempts.map(({ ending, scored, superseded }, index): [string, string] => [
    String(index + 1),
    `${index + 1}: ${[inWords(ending ?? 'RUNNING').toLowerCase(), scored && 'scored', superseded && 'superseded'].filter(Boolean).join(', ')}`,
  ]);
  return (
    <Select
      label="Attempt"
      value={String(chosen)}
      options={options}
      onChoose={(attempt) => change({ attempt, turn: null, artifact: null })}
    />
  );
}

function TrialView({
  trial,
  trail,
  experiment,
}: {
  trial: Trial;
  trail: [string, string][];
  experiment: LiveExperiment | undefined;
}): Content {
  const { id, model, agent, variant, task, repetition, status, attempts, reusedFrom } = trial;
  const { get, getNumber, hrefWith } = useAddress();
  const revision = useRevision();
  const experimentId = experimentIdOf(id);
  const attempt = attempts[(getNumber('attempt') ?? 0) - 1] ?? findMainAttempt(trial);
  const tab = get('tab') ?? 'conversation';
  const links: Links = {
    toTurn: (turn) => hrefWith({ tab: null, artifact: null, turn }),
    toArtifact: (artifact) => hrefWith({ tab: 'artifacts', artifact, turn: null }),
    toTab: (name) => hrefWith({ tab: name === 'conversation' ? null : name, artifact: null, turn: null }),
  };
  const tabs = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // A link in the summary may open a tab that is below the screen.
    if (tab !== 'conversation' && (tabs.current?.getBoundingClientRect().top ?? 0) > innerHeight / 2)
      tabs.current?.scrollIntoView();
  }, [tab]);
  const about = [
    <a href={trialsAddress(experimentId, { model, agent, variant }, { revision })}>{nameArm(trial)}</a>,
    `repetition ${repetition}`,
    attempt && `on ${attempt.node}`,
    attempt?.wallMs && duration(attempt.wallMs),
    attempt?.turns && plural(attempt.turns, 'turn'),
    attempt?.promptTokens &&
      `${count(attempt.promptTokens)} tokens in, ${orDash(attempt.completionTokens, count)} out`,
    reusedFrom && <a href={trialAddress(reusedFrom)}>reused from {experimentIdOf(reusedFrom)}</a>,
  ];
  const actions = (
    <>
      {attempt && attempts.length > 1 && (
        <AttemptSelect trial={trial} chosen={attempts.indexOf(attempt) + 1} />
      )}
      <a class="button" href={pageAddress('side-by-side', { left: id, revision })}>
        Compare
      </a>
      {experiment && !isOpen(trial) && <AmendTrials experiment={experiment} trialIds={[id]} />}
      {attempt && !reusedFrom && <WorkflowLink id={id} />}
    </>
  );
  return (
    <Page
      title={task}
      badge={<StatusBadge status={status} />}
      trail={trail}
      about={<Dotted parts={about} />}
      actions={actions}
    >
      {attempt?.scripted && (
        <Notice>A scripted model gave these replies. They say nothing of a real model.</Notice>
      )}
      {revision !== undefined && (
        <Notice>
          This is the trial in revision {revision}. <a href={trialAddress(id)}>Show the newest</a>
        </Notice>
      )}
      {experiment?.amendments.some(({ finished }) => !finished) && (
        <Notice>An amendment of its experiment is under way, and may change this result.</Notice>
      )}
      <Summary trial={trial} attempt={attempt} links={links} />
      <div ref={tabs}>
        {' '}
        <Tabs
          label="Trial"
          tabs={TRIAL_TABS.map((name) => ({
            text: inWords(name.toUpperCase()),
            href: links.toTab(name),
            isCurrent: name === tab,
          }))}
        />
      </div>
      <AttemptTab
        key={attempt?.id}
        tab={tab}
        trial={trial}
        attempt={attempt}
        links={links}
        turn={getNumber('turn')}
        artifact={get('artifact')}
      />
    </Page>
  );
}

export function TrialPage({ id = '' }: { id?: string }): Content {
  const experimentId = experimentIdOf(id);
  const revision = useRevision();
  const experiment = useLiveExperiment(experimentId).data;
  const query = useTrial(id, revision, experiment);
  const trail: [string, string][] = [
    ['Experiments', pageAddress('experiments')],
    [experiment?.name ?? experimentId, experimentAddress(experimentId, '', { revision })],
    ['Trials', experimentAddress(experimentId, 'trials', { revision })],
  ];
  if (query.data) return <TrialView key={id} trial={query.data} trail={trail} experiment={experiment} />;
  return (
    <Page title="Trial" trail={trail}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
