import { type FarmActivity, fields, type FieldsSelection } from '#libs/client/graphql';

export const ACTIVITY = {
  nodes: {
    ...fields('name', 'state', 'reason', 'models', 'tokensPerSecond', 'engineShare'),
    trials: fields('trialId', 'experimentId', 'elapsedMs'),
  },
  queue: fields('experimentId', 'msLeft'),
} as const;
export type Activity = FieldsSelection<FarmActivity, typeof ACTIVITY>;

function describeDuration(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function describeNode(node: Activity['nodes'][number], id: string, width: number): string[] {
  const { name, state, reason, models, tokensPerSecond, engineShare, trials } = node;
  const speed =
    state === 'BUSY' && tokensPerSecond !== null
      ? `${tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)} tokens/s`
      : null;
  const use = state === 'BUSY' && engineShare !== null && `engine ${Math.round(100 * engineShare)}% busy`;
  const own = trials.map(
    ({ trialId, experimentId, elapsedMs }) =>
      `${experimentId === id ? trialId.slice(id.length + 1) : trialId} for ${describeDuration(elapsedMs)}`,
  );
  const summary = [state !== 'LOADING' && models.join(' + '), speed, use, reason?.replace(/\s+/g, ' ')]
    .filter(Boolean)
    .join(', ');
  return [summary, ...own.map((trial) => `runs ${trial}`)]
    .filter(Boolean)
    .map((line, index) => `${(index === 0 ? name : '').padEnd(width)}  ${line}`);
}

/** The time left for one experiment, and what each node is doing. Busy nodes come first. */
export function describeActivity({ nodes, queue }: Activity, id: string): string[] {
  const msLeft = queue.find(({ experimentId }) => experimentId === id)?.msLeft ?? null;
  const isShared = queue.some((other) => other.experimentId !== id && other.msLeft !== null);
  const width = Math.max(0, ...nodes.map(({ name }) => name.length));
  const left = msLeft !== null && describeDuration(Math.max(1000, msLeft));
  return [
    ...(left
      ? [isShared ? `About ${left} left, once it has its nodes to itself.` : `About ${left} left.`]
      : []),
    ...nodes
      .toSorted((a, b) => Number(b.state === 'BUSY') - Number(a.state === 'BUSY'))
      .flatMap((node) => describeNode(node, id, width)),
  ];
}
