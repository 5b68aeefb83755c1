import { Info, Query, Resolver, Subscription } from '@nestjs/graphql';
import type { GraphQLResolveInfo } from 'graphql';
import { computeMsLeft, type FarmSnapshot } from '#libs/scheduling/placement';
import {
  countTrials,
  listNodes,
  listOpenExperiments,
  listRunningTrials,
  type NodeRecord,
  readFarmSnapshot,
  type RunningTrial,
} from '#libs/store/ledger';
import { Allow } from '../access/guard.js';
import { Backends } from '../backends.js';
import { EngineShares } from '../nodes/engine-shares.js';
import { type IdleReason, whyIdle } from '../nodes/idleness.js';
import { ReplySpeeds } from '../nodes/reply-speeds.js';
import { FarmActivity, type NodeActivity } from '../schema/activity.js';
import { untilUnsubscribed } from '../subscription.js';
import { readSelection, select, type Selection } from '../worker/selection.js';
import { Poller } from './poller.js';

function describeIdleness(reason: IdleReason, { activity, paused, problem }: NodeRecord): string | null {
  return {
    loading: activity,
    starting: 'getting its next trial ready',
    unclaimed: 'about to take more trials',
    left_to_others: 'waits, since other nodes will finish the rest sooner',
    not_eligible: 'waits, since it may take none of the queued trials',
    no_work: 'idle, with no trial in the queue',
    problem,
    paused: `paused: ${paused}`,
    drained: 'drained',
    offline: 'offline',
  }[reason];
}

@Resolver()
@Allow('users')
export class ActivityResolver {
  constructor(
    private readonly backends: Backends,
    private readonly poller: Poller,
    private readonly speeds: ReplySpeeds,
    private readonly shares: EngineShares,
  ) {}

  @Query(() => FarmActivity, {
    description:
      'What each node is doing, and the time left. It waits up to half a second for a look that all viewers share.',
  })
  activity(): Promise<FarmActivity> {
    return this.poller.next('activity', () => this.read());
  }

  @Subscription(() => FarmActivity, {
    description: 'The same as `activity`, at each change of what it selects.',
    resolve: (activity: FarmActivity) => activity,
  })
  farmActivity(@Info() info: GraphQLResolveInfo): AsyncIterableIterator<FarmActivity> {
    return untilUnsubscribed((signal) => this.follow(readSelection(info), signal));
  }

  private async *follow(selection: Selection, signal: AbortSignal): AsyncGenerator<FarmActivity, void> {
    for (let lastSeen = ''; !signal.aborted;) {
      const activity = await this.activity();
      const seen = JSON.stringify(select(activity, selection));
      if (seen !== lastSeen) yield activity;
      lastSeen = seen;
    }
  }

  private async read(): Promise<FarmActivity> {
    const { ledger } = this.backends;
    const [nodes, open, trials] = await Promise.all([
      listNodes(ledger),
      listOpenExperiments(ledger),
      listRunningTrials(ledger),
    ]);
    const running = open.filter(({ state }) => state === 'RUNNING');
    const snapshot = await readFarmSnapshot(ledger, running, nodes);
    const left = computeMsLeft(snapshot);
    const hasPreflight = open.some(({ state }) => state === 'PREFLIGHT');
    return {
      nodes: nodes
        .filter(({ revoked, roles }) => !revoked && roles.includes('run'))
        .map((node) => this.describe(node, trials, snapshot))
        .map((node) =>
          hasPreflight && node.state === 'NO_WORK' ? { ...node, reason: 'waits for preflight' } : node,
        ),
      queue: await Promise.all(
        open.map(async (experiment) => {
          const { id, name, state, revision } = experiment;
          const counts = await countTrials(ledger, experiment, revision);
          return { experimentId: id, name, state, counts, msLeft: left.get(id) ?? null };
        }),
      ),
      machines: nodes,
    };
  }

  private describe(node: NodeRecord, running: RunningTrial[], snapshot: FarmSnapshot): NodeActivity {
    const { name, online, warm } = node;
    const trials = running
      .filter((trial) => trial.node === name)
      .map((trial) => ({ ...trial, elapsedMs: Math.max(0, Date.now() - trial.startedAt.getTime()) }));
    // The ledger hears of a trial's start and end before the node's next report does.
    const idle = online && trials.length > 0 ? null : whyIdle({ ...node, running: 0 }, snapshot);
    return {
      name,
      state: (idle ?? 'busy').toUpperCase() as NodeActivity['state'],
      reason: idle ? describeIdleness(idle, node) : (node.problem ?? node.activity),
      models: online && warm ? warm.ids : [],
      trials,
      tokensPerSecond: online && warm ? this.speeds.tokensPerSecond(name) : null,
      engineShare: online ? this.shares.shareOf(name) : null,
    };
  }
}
