import { memo } from 'preact/compat';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ReadableTurn } from '#libs/core/protocol';
import { type Content, TurnView } from '#libs/reports/components';
import { api, codeOf } from '../api/client.js';
import { useMayAct } from '../api/farm.js';
import { useSubscription } from '../api/subscription.js';
import { Empty, Problem } from '../parts/states.js';
import { ConversationLayout, TURN } from './conversation.js';
import type { Trial } from './trial.js';

const NEAR_THE_END_PX = 120;

/** Only the turn that has grown is drawn again. */
const Turn = memo(TurnView);

function isAtTheEnd(): boolean {
  return scrollY > 0 && innerHeight + scrollY > document.documentElement.scrollHeight - NEAR_THE_END_PX;
}

function Following({ trial: { id, status } }: { trial: Trial }): Content {
  const [seen, setSeen] = useState({ attemptId: '', turns: [] as ReadableTurn[], follows: false });
  const failure = useSubscription(
    id,
    (signal) => api.subscription({ trialTurns: { __args: { id }, attemptId: true, turn: TURN } }, { signal }),
    ({ trialTurns: { attemptId, turn } }) =>
      setSeen((before) => {
        const others =
          before.attemptId === attemptId ? before.turns.filter(({ number }) => number !== turn.number) : [];
        return {
          attemptId,
          turns: [...others, turn].sort((a, b) => a.number - b.number),
          follows: isAtTheEnd(),
        };
      }),
  );
  useLayoutEffect(() => {
    if (seen.follows) scrollTo(0, document.documentElement.scrollHeight);
  }, [seen]);
  if (failure && codeOf(failure) !== 'CONNECTION_LOST') return <Problem error={failure} />;
  if (seen.turns.length === 0)
    return (
      <Empty title={status === 'PENDING' ? 'It has not started yet.' : 'The agent has made no request yet.'}>
        Its turns appear here as they come.
      </Empty>
    );
  return (
    <ConversationLayout outline={seen.turns}>
      {seen.turns.map((turn) => (
        <Turn key={turn.number} turn={turn} />
      ))}
      <p class="state loading">Live</p>
    </ConversationLayout>
  );
}

export function LiveConversation({ trial }: { trial: Trial }): Content {
  const mayWatch = useMayAct() && !trial.withheld;
  if (mayWatch) return <Following trial={trial} />;
  return (
    <Empty title="It has not ended yet.">
      {trial.withheld
        ? 'Its task is sealed, so its conversation is shown to no token.'
        : 'A read-only token sees a conversation only once it is graded and audited.'}
    </Empty>
  );
}
