import { useEffect, useErrorBoundary } from 'preact/hooks';
import { Route, Router, useLocation } from 'preact-iso/router';
import { SIGN_IN_KEY } from '#libs/client/graphql';
import { Badge, type Children, type Content } from '#libs/reports/components';
import { pageAddress, ROOT } from './addresses.js';
import { api, codeOf, useApi } from './api/client.js';
import {
  ActivityContext,
  useFarmActivity,
  useSteadyWork,
  VIEWER,
  ViewerContext,
  WorkContext,
} from './api/farm.js';
import { LeaderboardPage, TasksPage } from './boards/leaderboard-page.js';
import { SpeedsPage } from './boards/speeds-page.js';
import { ExperimentPage } from './experiment/experiment-page.js';
import { ExperimentsPage } from './experiments/experiments-page.js';
import { FarmPage } from './farm/farm-page.js';
import logo from './logo.svg';
import { Page, Tabs } from './parts/page.js';
import { Empty, Problem } from './parts/states.js';
import { SearchPage } from './search/search-page.js';
import { SideBySidePage } from './trial/side-by-side-page.js';
import { TrialPage } from './trial/trial-page.js';

/** Each with the first parts of the paths that belong to it. */
const SECTIONS = [
  ['Farm', ''],
  ['Experiments', 'experiments', 'trials', 'side-by-side'],
  ['Leaderboard', 'leaderboard'],
  ['Tasks', 'tasks'],
  ['Speeds', 'speeds'],
  ['Search', 'search'],
] as const;

function NotFound(): Content {
  return (
    <Page title="Not found">
      <Empty title="The console has no such page.">
        <a href={pageAddress('')}>Go to the farm</a>
      </Empty>
    </Page>
  );
}

function SignedOut(): Content {
  return (
    <Page title="Signed out">
      <Empty title="This browser is no longer signed in.">
        Run <code>trialfarm open</code> to sign in again.
      </Empty>
    </Page>
  );
}

/** A fault in one view leaves the rest of the console working. */
function Guarded({ children }: Children): Content {
  const [error, reset] = useErrorBoundary() as [Error | undefined, () => void];
  const { url } = useLocation();
  useEffect(() => (error ? reset() : undefined), [url]);
  return error ? (
    <Page title="This view failed">
      <Problem error={error} retry={() => location.reload()} />
    </Page>
  ) : (
    children
  );
}

function Pages(): Content {
  return (
    <Router>
      <Route path={ROOT} component={FarmPage} />
      <Route path={`${ROOT}/experiments`} component={ExperimentsPage} />
      <Route path={`${ROOT}/experiments/:id/:tab?`} component={ExperimentPage} />
      <Route path={`${ROOT}/trials/:id+`} component={TrialPage} />
      <Route path={`${ROOT}/side-by-side`} component={SideBySidePage} />
      <Route path={`${ROOT}/leaderboard`} component={LeaderboardPage} />
      <Route path={`${ROOT}/tasks`} component={TasksPage} />
      <Route path={`${ROOT}/speeds`} component={SpeedsPage} />
      <Route path={`${ROOT}/search`} component={SearchPage} />
      <Route default component={NotFound} />
    </Router>
  );
}

export function App(): Content {
  const { activity, failure } = useFarmActivity();
  const work = useSteadyWork(activity);
  const {
    data: viewer = null,
    error,
    refetch,
  } = useApi(['viewer'], async () => (await api.query({ viewer: VIEWER })).viewer);
  const isSignedOut = [failure, error].some((thrown) => codeOf(thrown) === 'UNAUTHENTICATED');
  const [, , section = ''] = useLocation().path.split('/');
  const signOut = async (): Promise<void> => {
    await fetch('/sign-out', { method: 'POST' });
    localStorage.removeItem(SIGN_IN_KEY);
    await refetch();
  };
  const tabs = SECTIONS.map(([text, ...paths]) => ({
    text,
    href: pageAddress(paths[0]),
    isCurrent: paths.some((path) => path === section),
  }));
  return (
    <ViewerContext.Provider value={viewer}>
      <ActivityContext.Provider value={activity}>
        <header>
          <a class="skip" href="#content">
            Skip to the content
          </a>
          <a class="brand" href={pageAddress('')}>
            <img src={logo} alt="" width="20" height="20" /> Trialfarm
          </a>
          <Tabs label="Sections" tabs={tabs} />
          {viewer && !isSignedOut && (
            <div class="viewer">
              {viewer.role === 'READ_ONLY' && <Badge tone="quiet">Read-only</Badge>}
              <small>{viewer.name}</small>
              <button type="button" class="plain" onClick={() => void signOut()}>
                Sign out
              </button>
            </div>
          )}
        </header>
        <main id="content" tabindex={-1}>
          <div class="away" role="status">
            {failure && !isSignedOut && (
              <p class="notice">
                The farm does not answer, so this page may be out of date. It goes on by itself once the farm
                is back.
              </p>
            )}
          </div>
          {isSignedOut ? (
            <SignedOut />
          ) : (
            <WorkContext.Provider value={work}>
              <Guarded>
                <Pages />
              </Guarded>
            </WorkContext.Provider>
          )}
        </main>
      </ActivityContext.Provider>
    </ViewerContext.Provider>
  );
}
