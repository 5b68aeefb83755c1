import { useInfiniteQuery } from '@tanstack/preact-query';
import { useEffect, useRef } from 'preact/hooks';
import type { ReadableTurn, TurnOutline } from '#libs/core/protocol';
import { Badge, type Children, type Content, ContextChart, TurnView } from '#libs/reports/components';
import { plural, readEvidenceTurn } from '#libs/reports/words';
import { api, keepOnceRead } from '../api/client.js';
import { PAGE_INFO } from '../api/fields.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Attempt, type Links, useOutline } from './trial.js';

const PAGE_TURNS = 20;
const LOAD_AHEAD = '1500px';

export const TURN = { __scalar: true, inputs: { __scalar: true }, calls: { __scalar: true } } as const;

/** The turns, with the context's growth beside them. */
export function ConversationLayout({
  outline,
  children,
  more,
}: Children & { outline: TurnOutline[]; more?: Content }): Content {
  const points = outline.flatMap(({ number, kind, compacted, contextTokens: size }) =>
    kind === 'MAIN' && size !== null ? { number, size, compacted } : [],
  );
  return (
    <div class="conversation">
      <div>{children}</div>
      <div class="card beside">
        <p>
          <b>{plural(outline.length, 'turn')}</b>
        </p>
        <ContextChart points={points} unit="tokens" />
        {more}
      </div>
    </div>
  );
}

interface ConversationProps {
  attempt: Attempt;
  links: Links;
  /** The turn that the address points at. */
  target: number | null;
}

function Turn({ turn, attempt, links, target }: ConversationProps & { turn: ReadableTurn }): Content {
  const isTarget = turn.number === target;
  const element = useRef<HTMLDivElement>(null);
  const href = links.toTurn(turn.number);
  useEffect(() => {
    if (!isTarget) return undefined;
    const show = (): void => {
      element.current?.focus({ preventScroll: true });
      element.current?.scrollIntoView({ block: 'start' });
    };
    // A link to the turn that the address already points at changes nothing, and must still lead here.
    const showAgain = ({ target: clicked }: MouseEvent): void => {
      if ((clicked as Element).closest('a')?.getAttribute('href') === href) show();
    };
    show();
    addEventListener('click', showAgain);
    return (): void => removeEventListener('click', showAgain);
  }, [isTarget, href]);
  const findings = attempt.findings.filter(({ evidence }) => readEvidenceTurn(evidence) === turn.number);
  return (
    <div ref={element} class={isTarget ? 'target' : undefined} tabindex={isTarget ? -1 : undefined}>
      <TurnView turn={turn} href={href} isUnfolded={isTarget}>
        {findings.map(({ code, message }) => (
          <p class="aside">
            <Badge tone="warn">{code}</Badge> {message}
          </p>
        ))}
      </TurnView>
    </div>
  );
}

/** It presses itself as it comes near. */
function More({ load }: { load: () => unknown }): Content {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && void load(), {
      rootMargin: LOAD_AHEAD,
    });
    if (button.current) observer.observe(button.current);
    return (): void => observer.disconnect();
  }, []);
  return (
    <button type="button" ref={button} onClick={() => void load()}>
      Later turns
    </button>
  );
}

/** A page at a time, from the page of the target, so that a long one opens as quickly as a short one. */
function Turns(props: ConversationProps): Content {
  const { attempt, target } = props;
  const start = Math.floor(Math.max(0, (target ?? 1) - 1) / PAGE_TURNS) * PAGE_TURNS;
  const query = useInfiniteQuery({
    queryKey: ['turns', attempt.id, attempt.artifacts.length, start],
    queryFn: async ({ pageParam: after }) => {
      const args = { attemptId: attempt.id, first: PAGE_TURNS, after: String(after) };
      return (await api.query({ transcript: { __args: args, turns: TURN, pageInfo: PAGE_INFO } })).transcript;
    },
    initialPageParam: start,
    getNextPageParam: (page) => (page?.pageInfo.hasNextPage ? Number(page.pageInfo.endCursor) : null),
    getPreviousPageParam: (_page, _pages, after) => (after > 0 ? after - PAGE_TURNS : null),
    staleTime: keepOnceRead,
  });
  return (
    <Loaded query={query}>
      {({ pages }) => {
        // Where a record lacks some numbers, two pages share a turn.
        const turns = new Map(pages.flatMap((page) => page?.turns ?? []).map((turn) => [turn.number, turn]));
        return (
          <>
            {query.hasPreviousPage && (
              <button type="button" onClick={() => void query.fetchPreviousPage()}>
                Earlier turns
              </button>
            )}
            {[...turns.values()].map((turn) => (
              <Turn key={turn.number} turn={turn} {...props} />
            ))}
            {query.hasNextPage && (
              <More
                key={`after ${pages.length}`}
                load={() => query.fetchNextPage({ cancelRefetch: false })}
              />
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function Conversation(props: ConversationProps): Content {
  const { attempt, links } = props;
  return (
    <Loaded query={useOutline(attempt)}>
      {(transcript) => {
        const { outline = [], unavailable } = transcript ?? {};
        const last = outline.at(-1);
        if (unavailable) return <Empty title="The conversation cannot be shown.">{unavailable}</Empty>;
        if (!last)
          return (
            <Empty title="The agent made no request to the model.">
              <a href={links.toTab('artifacts')}>Its own output is among the artifacts.</a>
            </Empty>
          );
        const jumps = [outline[0] ?? last, ...outline.filter(({ compacted }) => compacted), last].map(
          ({ number, compacted }, index) => (
            <a href={links.toTurn(number)}>
              {index === 0 ? 'First' : compacted ? `Compacted at ${number}` : 'Last'}
            </a>
          ),
        );
        return (
          <ConversationLayout outline={outline} more={outline.length > 1 && <p class="key">{jumps}</p>}>
            <Turns {...props} />
          </ConversationLayout>
        );
      }}
    </Loaded>
  );
}
