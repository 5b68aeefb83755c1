import type { UserClient } from '#libs/client';
import { connect } from '../connect.js';
import { printResult, table } from '../terminal.js';

const NODES = `{ nodes {
  name online available drained revoked joined lastSeenAt hardware labels roles slots engines
  warmModels running activity paused problem clockOffsetMs
} }`;

export interface ListedNode {
  name: string;
  online: boolean;
  drained: boolean;
  revoked: boolean;
  lastSeenAt: string | null;
  hardware: string;
  roles: string[];
  slots: number;
  engines: string[];
  warmModels: string[];
  running: number;
  activity: string | null;
  paused: string | null;
  problem: string | null;
  clockOffsetMs: number | null;
}

export async function fetchNodes(client: UserClient): Promise<ListedNode[]> {
  return (await client.graphql<{ nodes: ListedNode[] }>(NODES)).nodes;
}

function stateOf({ revoked, online, lastSeenAt, drained, paused, running, activity }: ListedNode): string {
  if (revoked) return 'revoked';
  if (!online) return lastSeenAt ? 'offline' : 'invited';
  if (drained) return running > 0 ? 'draining' : 'drained';
  if (running > 0 || activity) return 'working';
  return paused ? 'paused' : 'idle';
}

function notesOn({ name, revoked, online, lastSeenAt, activity, paused, problem }: ListedNode): string[] {
  const notes = online ? [activity, paused, problem] : [!revoked && lastSeenAt && `last seen ${lastSeenAt}`];
  return notes.filter(Boolean).map((text) => `${name}: ${text}`);
}

export async function nodes(options: { json?: boolean }): Promise<void> {
  const listed = await fetchNodes(await connect());
  const rows = listed.map((node) => [
    node.name,
    stateOf(node),
    node.hardware,
    node.roles.join(', '),
    `${node.running}/${node.slots}`,
    node.engines.join(', '),
    node.warmModels.join(', '),
  ]);
  const lines = [
    table(['node', 'state', 'hardware', 'roles', 'slots', 'engines', 'warm'], rows),
    ...listed.flatMap(notesOn),
  ];
  printResult(
    options,
    listed,
    listed.length > 0
      ? lines.join('\n')
      : 'The farm has no node. Start one with `trialfarm up`, or invite one.',
  );
}
