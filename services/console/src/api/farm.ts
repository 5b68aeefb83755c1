// What every page knows: who is looking, and what the farm is doing.

import { createContext } from 'preact';
import { useContext, useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type FarmActivity, fields, type FieldsSelection, type Viewer } from '#libs/client/graphql';
import { api, queries } from './client.js';
import { COUNTS, OFFLOAD } from './fields.js';
import { useSubscription } from './subscription.js';

export const VIEWER = fields('name', 'role', 'temporalUiUrl');

const ACTIVITY = {
  nodes: {
    ...fields('name', 'state', 'reason', 'models', 'tokensPerSecond', 'engineShare'),
    trials: fields('trialId', 'experimentId', 'elapsedMs'),
  },
  machines: {
    ...fields(
      'name',
      'hardware',
      'roles',
      'online',
      'drained',
      'revoked',
      'slots',
      'overlap',
      'overlapNow',
      'lastSeenAt',
    ),
    offload: OFFLOAD,
    telemetry: {
      ...fields('memoryAvailableBytes', 'memoryTotalBytes', 'freeDiskBytes', 'powerSource'),
      gpus: fields(
        'name',
        'vramUsedBytes',
        'vramTotalBytes',
        'sharedTotalBytes',
        'powerWatts',
        'temperatureCelsius',
      ),
    },
  },
  queue: { ...fields('experimentId', 'name', 'state', 'msLeft'), counts: COUNTS },
} as const;
export type Activity = FieldsSelection<FarmActivity, typeof ACTIVITY>;

export const ViewerContext = createContext<FieldsSelection<Viewer, typeof VIEWER> | null>(null);
/** Null until the first event. */
export const ActivityContext = createContext<Activity | null>(null);

interface Work {
  running: { trialId: string; experimentId: string }[];
  /** It changes when an experiment comes, goes or changes its state. */
  queueStamp: string;
}

/** What of the activity seldom changes. The rest does twice a second, too often to draw a long diff or matrix again. */
export const WorkContext = createContext<Work>({ running: [], queueStamp: '' });

export function useSteadyWork(activity: Activity | null): Work {
  const { nodes = [], queue = [] } = activity ?? {};
  const work = {
    running: nodes.flatMap(({ trials }) =>
      trials.map(({ trialId, experimentId }) => ({ trialId, experimentId })),
    ),
    queueStamp: queue.map(({ experimentId, state }) => experimentId + state).join(),
  };
  return useMemo(() => work, [JSON.stringify(work)]);
}

export function useMayAct(): boolean {
  return useContext(ViewerContext)?.role === 'FULL';
}

export function useFarmActivity(): { activity: Activity | null; failure: Error | null } {
  const [activity, setActivity] = useState<Activity | null>(null);
  const failure = useSubscription(
    'farm',
    (signal) => api.subscription({ farmActivity: ACTIVITY }, { signal }),
    ({ farmActivity }) => setActivity(farmActivity),
  );
  const wasAway = useRef(false);
  useEffect(() => {
    // Anything may have changed meanwhile.
    if (wasAway.current && !failure) void queries.invalidateQueries();
    wasAway.current = failure !== null;
  }, [failure]);
  return { activity, failure };
}
