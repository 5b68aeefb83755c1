import { ARTIFACT } from '#libs/core/protocol';
import { AttemptFacts, AttemptReview, type Content, Diff, Facts } from '#libs/reports/components';
import { findLastWrite } from '#libs/reports/words';
import { useArtifactText } from '../api/artifacts.js';
import { Card } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { Time } from '../parts/status.js';
import { Artifacts, CutNote, NoArtifacts } from './artifacts.js';
import { Conversation } from './conversation.js';
import { LiveConversation } from './live-conversation.js';
import { Tests } from './tests.js';
import { type Attempt, isOpen, type Links, type Trial, useOutline } from './trial.js';

export const TRIAL_TABS = ['conversation', 'changes', 'tests', 'artifacts', 'details'];

interface ViewProps {
  trial: Trial;
  attempt: Attempt;
  links: Links;
}

function Changes({ trial, attempt, links }: ViewProps): Content {
  const patch = attempt.artifacts.find(({ name }) => name === ARTIFACT.diff);
  const query = useArtifactText(patch);
  const writes = useOutline(attempt).data?.writes ?? [];
  const noteOn = (path: string): Content => {
    const turn = findLastWrite(path, writes);
    return (
      turn !== null && (
        <p class="aside">
          Last written in <a href={links.toTurn(turn)}>turn {turn}</a>
        </p>
      )
    );
  };
  if (!patch)
    return attempt.artifacts.length > 0 ? (
      <Empty title="This attempt stored no diff." />
    ) : (
      <NoArtifacts trial={trial} />
    );
  return (
    <Loaded query={query}>
      {(diff) =>
        diff ? (
          [<Diff diff={diff} noteOn={noteOn} />, <CutNote artifact={patch} />]
        ) : (
          <Empty title="The agent changed no file." />
        )
      }
    </Loaded>
  );
}

function Details({ trial, attempt }: ViewProps): Content {
  const { startedAt, endedAt, packet, reviews } = attempt;
  return (
    <>
      <Card title="The attempt">
        <AttemptFacts attempt={attempt} />
        <Facts
          entries={[
            ['Started', <Time at={startedAt} />],
            ['Ended', endedAt && <Time at={endedAt} />],
          ]}
        />
        <p class="aside">
          To try its work in the sandbox:{' '}
          <code>
            trialfarm shell {trial.id}
            {trial.attempts.length > 1 && ` --attempt ${trial.attempts.indexOf(attempt) + 1}`}
          </code>
        </p>
      </Card>
      {packet && (
        <Card title="Review">
          <AttemptReview packet={packet} reviews={reviews} />
        </Card>
      )}
    </>
  );
}

interface AttemptTabProps extends Omit<ViewProps, 'attempt'> {
  tab: string;
  attempt: Attempt | undefined;
  /** What the address points at. */
  turn?: number | null;
  artifact?: string | null;
}

export function AttemptTab({
  tab,
  attempt,
  turn = null,
  artifact = null,
  ...shared
}: AttemptTabProps): Content {
  const { trial } = shared;
  const isLive = isOpen(trial) && attempt === trial.attempts.at(-1) && !attempt?.artifacts.length;
  if (tab === 'conversation' && isLive) return <LiveConversation trial={trial} />;
  if (!attempt)
    return (
      <Empty
        title={isOpen(trial) ? 'It has not started yet.' : 'No attempt of this trial ran on this farm.'}
      />
    );
  const props = { ...shared, attempt };
  switch (tab) {
    case 'changes':
      return <Changes {...props} />;
    case 'tests':
      return <Tests attempt={attempt} />;
    case 'artifacts':
      return <Artifacts {...props} chosen={artifact} />;
    case 'details':
      return <Details {...props} />;
    default:
      return <Conversation {...props} target={turn} />;
  }
}
