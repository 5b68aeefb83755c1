import { range } from 'd3-array';
import { useContext } from 'preact/hooks';
import { type Content, Notice } from '#libs/reports/components';
import { EXPORT_ENDINGS, type ExportFormat, plural } from '#libs/reports/words';
import { experimentAddress, pageAddress } from '../addresses.js';
import {
  type LiveExperiment,
  useExperimentFields,
  useLiveExperiment,
  useRevision,
} from '../api/experiment.js';
import { ActivityContext } from '../api/farm.js';
import { COUNTS } from '../api/fields.js';
import { ParamSelect, toOptions } from '../parts/inputs.js';
import { Dotted, Page, Tabs } from '../parts/page.js';
import { Empty, Loaded, Problem } from '../parts/states.js';
import { describeTimeLeft, Progress, StateBadge, Time } from '../parts/status.js';
import { CompareTab } from './compare-tab.js';
import { DetailsTab } from './details-tab.js';
import { Caveats, useOverview } from './overview.js';
import { ResultsTab, type TabProps } from './results-tab.js';
import { ReviewTab } from './review-tab.js';
import { SteerExperiment } from './steering.js';
import { TimeTab } from './time-tab.js';
import { TrialsTab } from './trials-tab.js';
import { WhyTab } from './why-tab.js';

type Props = { experiment: LiveExperiment };

const TRAIL: [string, string][] = [['Experiments', pageAddress('experiments')]];
const TABS: [path: string, text: string, View: (props: TabProps) => Content][] = [
  ['', 'Results', ResultsTab],
  ['trials', 'Trials', TrialsTab],
  ['why', 'Why', WhyTab],
  ['compare', 'Compare', CompareTab],
  ['time', 'Time', TimeTab],
  ['review', 'Review', ReviewTab],
  ['details', 'Details', DetailsTab],
];

function Exports({ experiment: { id, exportFormats } }: Props): Content {
  const revision = useRevision();
  const addressOf = (file: string): string =>
    `/reports/${encodeURIComponent(id)}${file}${revision ? `?revision=${revision}` : ''}`;
  return (
    <details class="menu">
      <summary class="button">Export</summary>
      <div>
        <a href={addressOf('')}>report</a>
        {exportFormats.map((format) => (
          <a href={addressOf(`/results.${EXPORT_ENDINGS[format as ExportFormat]}`)}>{format}</a>
        ))}
      </div>
    </details>
  );
}

function EarlierProgress({ id, revision }: { id: string; revision: number }): Content {
  return (
    <Loaded query={useExperimentFields({ id }, { counts: { __args: { revision }, ...COUNTS } })}>
      {({ counts }) => <Progress id={id} counts={counts} revision={revision} />}
    </Loaded>
  );
}

function About({ experiment: { id, createdAt, importedFrom, rerunOf, running } }: Props): Content {
  const queued = useContext(ActivityContext)?.queue.find(({ experimentId }) => experimentId === id);
  const about = [
    <code>{id}</code>,
    <Time at={createdAt} />,
    importedFrom && `from ${importedFrom}`,
    rerunOf && (
      <>
        a rerun for <a href={experimentAddress(rerunOf)}>{rerunOf}</a>
      </>
    ),
    running.length > 0 && (
      <a href={experimentAddress(id, 'trials', { status: 'RUNNING' })}>{running.length} running</a>
    ),
    describeTimeLeft(queued?.msLeft),
  ];
  return <Dotted parts={about} />;
}

function ExperimentView({ experiment, tab }: Props & { tab: string }): Content {
  const { id, name, state, stateReason, importedFrom, counts } = experiment;
  const revision = useRevision();
  const overview = useOverview(experiment);
  const isEarlier = revision !== undefined && revision !== experiment.revision;
  const pending = experiment.amendments.filter(({ finished }) => !finished);
  const actions = (
    <>
      {experiment.revision > 1 && (
        <ParamSelect
          name="revision"
          label="Revision"
          none={`${experiment.revision}, the newest`}
          options={toOptions(range(experiment.revision - 1, 0, -1).map(String))}
        />
      )}
      <SteerExperiment experiment={experiment} />
      <Exports experiment={experiment} />
    </>
  );
  const tabs = TABS.filter(([path]) => path !== 'review' || experiment.reviews.length > 0);
  const [, , View] = TABS.find(([path]) => path === tab) ?? [];
  return (
    <Page
      title={name}
      badge={<StateBadge state={state} importedFrom={importedFrom} />}
      trail={TRAIL}
      about={<About experiment={experiment} />}
      actions={actions}
    >
      {isEarlier ? <EarlierProgress id={id} revision={revision} /> : <Progress id={id} counts={counts} />}
      {stateReason && <Notice>{stateReason}</Notice>}
      {isEarlier && (
        <Notice>
          This is revision {revision}. The newest is {experiment.revision}.
        </Notice>
      )}
      {pending.length > 0 && (
        <Notice>
          {plural(pending.length, 'amendment')} will change these results:{' '}
          {pending.map(({ kind }) => kind.toLowerCase()).join(', ')}.
        </Notice>
      )}
      <Tabs
        label="Experiment"
        tabs={tabs.map(([path, text]) => ({
          text,
          href: experimentAddress(id, path, { revision }),
          isCurrent: path === tab,
        }))}
      />
      <Caveats overview={overview.data} />
      {overview.error && tab !== '' && (
        <Problem
          error={new Error(`The warnings for these results cannot be read. ${overview.error.message}`)}
          retry={overview.refetch}
        />
      )}
      {View ? (
        <View experiment={experiment} overview={overview} />
      ) : (
        <Empty title="An experiment has no such page." />
      )}
    </Page>
  );
}

export function ExperimentPage({ id = '', tab = '' }: { id?: string; tab?: string }): Content {
  const query = useLiveExperiment(id);
  if (query.data) return <ExperimentView key={id} experiment={query.data} tab={tab} />;
  return (
    <Page title={id} trail={TRAIL}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
