import { useInfiniteQuery } from '@tanstack/preact-query';
import { group } from 'd3-array';
import { useEffect, useState } from 'preact/hooks';
import type { TextKind, TranscriptMatch } from '#libs/client/graphql';
import { Aside, type Content, List } from '#libs/reports/components';
import { count, plural } from '#libs/reports/words';
import { trialAddress, useAddress } from '../addresses.js';
import { api } from '../api/client.js';
import { PAGE_INFO } from '../api/fields.js';
import { useOfferedExperiments } from '../experiments/experiments-table.js';
import { Filters, ParamCheckbox, ParamSelect, ParamText, toOptions } from '../parts/inputs.js';
import { Page } from '../parts/page.js';
import { Empty, Loaded, Loading } from '../parts/states.js';

const PAGE_MATCHES = 100;
const KINDS: Record<TextKind, string> = {
  REPLY: 'reply',
  REASONING: 'reasoning',
  CALL: 'tool call',
  RESULT: 'tool result',
  USER: 'prompt',
  SYSTEM: 'system prompt',
};

function Match({
  match: { trialId, attempt, turn, kind, tool, text, start, end },
}: {
  match: Omit<TranscriptMatch, '__typename'>;
}): Content {
  return (
    <a class="match" href={trialAddress(trialId, { attempt, turn })}>
      <small>
        {attempt > 1 && `Attempt ${attempt}, `}Turn {turn}, {KINDS[kind]}
        {tool && ` of ${tool}`}
      </small>
      <code>
        {text.slice(0, start)}
        <mark>{text.slice(start, end)}</mark>
        {text.slice(end)}
      </code>
    </a>
  );
}

function Matches({ pattern }: { pattern: string }): Content {
  const { get } = useAddress();
  const kind = get('kind') as TextKind | null;
  const search = {
    pattern,
    fixed: !get('regex'),
    ignoreCase: !get('case'),
    experimentId: get('experiment'),
    model: get('model'),
    agent: get('agent'),
    kinds: kind && [kind],
  };
  const query = useInfiniteQuery({
    queryKey: ['search', search],
    queryFn: async ({ pageParam: after }) => {
      const args = { ...search, first: PAGE_MATCHES, after };
      return (
        await api.query({
          searchTranscripts: {
            __args: args,
            withheld: true,
            problems: true,
            matches: { __scalar: true },
            pageInfo: PAGE_INFO,
          },
        })
      ).searchTranscripts;
    },
    initialPageParam: null as string | null,
    getNextPageParam: ({ pageInfo }) => (pageInfo.hasNextPage ? pageInfo.endCursor : null),
    gcTime: 0,
  });
  const [wanted, setWanted] = useState(PAGE_MATCHES);
  const pages = query.data?.pages ?? [];
  const matches = pages.flatMap((page) => page.matches);
  // A page ends after half a second, however few it has found.
  const goesOn = query.hasNextPage && !query.error && matches.length < wanted;
  useEffect(() => {
    if (goesOn && !query.isFetching) void query.fetchNextPage();
  }, [goesOn, query.isFetching, pages.length]);
  const byTrial = [...group(matches, ({ trialId }) => trialId)];
  const withheld = pages.reduce((sum, page) => sum + page.withheld, 0);
  return (
    <Loaded query={query}>
      {() => (
        <>
          {matches.length > 0 && (
            <p role="status">
              {count(matches.length)}
              {query.hasNextPage && ' or more'} matching {matches.length === 1 ? 'line' : 'lines'}, in{' '}
              {plural(byTrial.length, 'trial')}
            </p>
          )}
          {byTrial.map(([trialId, own]) => (
            <section class="card matches">
              <h2>
                <a href={trialAddress(trialId)}>{trialId}</a>
              </h2>
              {own.map((match) => (
                <Match match={match} />
              ))}
            </section>
          ))}
          {matches.length === 0 && !query.hasNextPage && (
            <Empty title="No line matches.">The search covers the attempts that have ended.</Empty>
          )}
          {goesOn ? (
            <Loading />
          ) : (
            query.hasNextPage && (
              <button type="button" onClick={() => setWanted(matches.length + PAGE_MATCHES)}>
                More matches
              </button>
            )
          )}
          {withheld > 0 && <Aside>It passed over {plural(withheld, 'withheld conversation')}.</Aside>}
          <List items={pages.flatMap(({ problems }) => problems)} />
        </>
      )}
    </Loaded>
  );
}

export function SearchPage(): Content {
  const { get, hrefWith } = useAddress();
  const pattern = get('pattern');
  const experiments = useOfferedExperiments();
  return (
    <Page title="Search the transcripts">
      <Filters submit="Search">
        <ParamText name="pattern" label="Text" hint="TypeError" isWide />
        <ParamSelect
          name="experiment"
          label="Experiment"
          none="All"
          options={toOptions(experiments.map(({ id }) => id))}
        />
        <ParamSelect name="kind" label="In" none="Any text" options={Object.entries(KINDS)} />
        {get('model') && <ParamSelect name="model" label="Model" none="Any" options={[]} />}
        {get('agent') && <ParamSelect name="agent" label="Agent" none="Any" options={[]} />}
        <ParamCheckbox name="regex" label="Regular expression" />
        <ParamCheckbox name="case" label="Match case" />
      </Filters>
      {pattern ? (
        <Matches key={hrefWith({})} pattern={pattern} />
      ) : (
        <Empty title="Search what the models wrote, and what their tools answered.">
          Each match leads to its turn.
        </Empty>
      )}
    </Page>
  );
}
