import { group } from 'd3-array';
import type { Counts } from '#libs/analysis/stats';
import { count, type Limitation, plural, titleWarning } from '#libs/reports/words';
import { type Content, Folded, List } from './basics.js';

const SHOWN = { messages: 6, arms: 6 };

export function LimitationText({ limitation: { message, arms } }: { limitation: Limitation }): Content {
  const rest = arms.length > SHOWN.arms ? ` and ${arms.length - SHOWN.arms} more` : '';
  return (
    <>
      {message}{' '}
      {arms.length > 0 && (
        <small>
          Arms: {arms.slice(0, SHOWN.arms).join(', ')}
          {rest}.
        </small>
      )}
    </>
  );
}

interface LimitationsProps {
  limitations: Limitation[];
  counts: Pick<Counts, 'planned' | 'invalid' | 'errored'>;
  tasks: number;
}

/** What a result's numbers are not. */
export function Limitations({ limitations, counts, tasks }: LimitationsProps): Content {
  const left = counts.invalid + counts.errored;
  const warned = [...group(limitations, ({ code }) => code)].map(([code, alike]) => {
    const sentences = alike.map((limitation) => <LimitationText limitation={limitation} />);
    const all = alike.length === 1 ? sentences : <List items={sentences} />;
    return (
      <>
        <b>{titleWarning(code)}.</b>{' '}
        {alike.length > SHOWN.messages ? <Folded title={plural(alike.length, 'warning')}>{all}</Folded> : all}
      </>
    );
  });
  const always = [
    left > 0 && (
      <>
        <b>Not over every trial.</b> {count(left)} of {count(counts.planned)} are invalid or errored, and
        count in no rate.
      </>
    ),
    <>
      <b>Not a measure of all quality.</b> A trial is accepted on its task's checks. What the checks of{' '}
      {tasks === 1 ? 'this task' : 'these tasks'} do not test is not measured.
    </>,
  ];
  return <List items={[...warned, ...always.filter(Boolean)]} />;
}
