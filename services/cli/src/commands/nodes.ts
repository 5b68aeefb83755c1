import { fields, type FieldsSelection, type Node } from '#libs/client/graphql';
import type { UserClient } from '#libs/client/http';
import { describeOffload } from '#libs/core/protocol';
import { connect } from '../connect.js';
import { printResult, table } from '../terminal.js';

const NODE = {
  ...fields(
    'name',
    'online',
    'available',
    'drained',
    'revoked',
    'joined',
    'lastSeenAt',
    'hardware',
    'labels',
  ),
  ...fields(
    'roles',
    'slots',
    'overlap',
    'overlapNow',
    'engines',
    'warmModels',
    'running',
    'activity',
    'paused',
    'problem',
    'refusal',
    'clockOffsetMs',
  ),
  devices: fields('engine', 'id', 'name', 'totalBytes', 'freeBytes'),
  offload: fields('spilled', 'devices', 'gpuShare', 'gpuLayers', 'layers', 'gpuBytes', 'hostBytes'),
};

type ListedNode = FieldsSelection<Node, typeof NODE>;

export async function fetchNodes(client: UserClient): Promise<ListedNode[]> {
  return (await client.graphql.query({ nodes: NODE })).nodes;
}

function stateOf({ revoked, online, lastSeenAt, drained, paused, running, activity }: ListedNode): string {
  if (revoked) return 'revoked';
  if (!online) return lastSeenAt ? 'offline' : 'invited';
  if (drained) return running > 0 ? 'draining' : 'drained';
  if (running > 0 || activity) return 'working';
  return paused ? 'paused' : 'idle';
}

function describeNode({
  name,
  revoked,
  online,
  lastSeenAt,
  activity,
  paused,
  problem,
  refusal,
  offload,
  overlap,
  overlapNow,
}: ListedNode): string[] {
  const place = offload && `its model runs ${describeOffload(offload)}`;
  const lowered = overlapNow < overlap && `overlaps only ${overlapNow} of ${overlap} attempts for now`;
  const notes = online
    ? [activity, paused, problem, place, lowered]
    : [!revoked && lastSeenAt && `last seen ${lastSeenAt}`];
  return [!revoked && refusal, ...notes].filter(Boolean).map((text) => `${name}: ${text}`);
}

export async function nodes(options: { json?: boolean }): Promise<void> {
  const listed = await fetchNodes(await connect());
  const rows = listed.map((node) => [
    node.name,
    stateOf(node),
    node.hardware,
    node.roles.join(', '),
    `${node.running}/${node.slots * node.overlap}`,
    node.engines.join(', '),
    node.warmModels.join(', '),
  ]);
  const lines = [
    table(['node', 'state', 'hardware', 'roles', 'slots', 'engines', 'warm'], rows),
    ...listed.flatMap(describeNode),
  ];
  printResult(
    options,
    listed,
    listed.length > 0
      ? lines.join('\n')
      : 'The farm has no node. Start one with `trialfarm up`, or invite one.',
  );
}
