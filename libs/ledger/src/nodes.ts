import { createHash, randomBytes } from 'node:crypto';
import type { NodeView } from '#libs/placement';
import { type Enrolment, ONLINE_WITHIN_MS, type Presence } from '#libs/protocol';
import type { NodeRole } from '#libs/spec';
import { type Db, storable } from './database.js';
import type { Node } from './generated/client.js';

type Report = Omit<Presence, 'spooled'>;

export interface NodeRecord extends NodeView, Report {
  lastSeenAt: Date | null;
}

const NEVER_SEEN: Report = {
  hardware: 'unknown',
  labels: {},
  slots: 1,
  engines: [],
  warm: null,
  problem: null,
};

function recordOf({ name, roles, presence, lastSeenAt }: Node): NodeRecord {
  const report = (presence as Report | null) ?? NEVER_SEEN;
  const online = lastSeenAt !== null && Date.now() - lastSeenAt.getTime() < ONLINE_WITHIN_MS;
  return {
    ...report,
    name,
    roles: roles as NodeRole[],
    online,
    lastSeenAt,
    warmKey: report.warm?.key ?? null,
  };
}

function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** Gives the node a new token, which replaces any earlier one. Only its hash is kept. */
export async function enrolNode(db: Db, { name, roles }: Enrolment): Promise<string> {
  const token = `node-${randomBytes(24).toString('base64url')}`;
  // Until it reports again it is not online, and what it had warm cannot be counted on.
  const data = { roles, tokenHash: hashToken(token), lastSeenAt: null };
  await db.node.upsert({ where: { name }, create: { name, ...data }, update: data });
  return token;
}

export async function findNodeByToken(db: Db, token: string): Promise<NodeRecord | null> {
  const row = await db.node.findUnique({ where: { tokenHash: hashToken(token) } });
  return row && recordOf(row);
}

export async function recordPresence(db: Db, name: string, report: Report): Promise<void> {
  await db.node.update({ where: { name }, data: { presence: storable(report), lastSeenAt: new Date() } });
}

export async function listNodes(db: Db): Promise<NodeRecord[]> {
  return (await db.node.findMany({ orderBy: { name: 'asc' } })).map(recordOf);
}
