import { z } from 'zod';
import type { NodeView } from '#libs/scheduling/placement';
import {
  type Enrolment,
  enrolmentSchema,
  ONLINE_WITHIN_MS,
  type Presence,
  presenceSchema,
} from '#libs/core/protocol';
import { type ArmModel, frozenPart, InputError } from '#libs/core/spec';
import { hashToken, newToken } from './access-tokens.js';
import { batched } from './batched.js';
import type { Db } from './database.js';
import type { ModelLoad, Node } from './generated/client.js';

export type Report = Omit<Presence, 'spooled'>;

export interface NodeRecord extends NodeView, Omit<Report, 'clockMs'> {
  overlap: number;
  overlapNow: number;
  online: boolean;
  lastSeenAt: Date | null;
  silentMs: number;
  drained: boolean;
  revoked: boolean;
  /** It came with a join file. */
  joined: boolean;
  /** How far its clock is ahead of the farm's. */
  clockOffsetMs: number | null;
  upcoming: ArmModel | null;
  /** What the farm has told it since its last report, in turning it away. */
  refusal: string | null;
}

const NEVER_SEEN = {
  instance: '',
  hardware: 'unknown',
  platform: 'unknown',
  labels: {},
  slots: 1,
  overlap: 1,
  overlapNow: 1,
  engines: [],
  sandboxes: [],
  memoryBytes: null,
  devices: [],
  telemetry: null,
  warm: null,
  running: 0,
  undelivered: 0,
  meters: null,
  engineMs: {},
  activity: null,
  paused: null,
  problem: null,
} satisfies Partial<Report>;

/** A node of an earlier version may have reported less. */
const storedReportSchema = presenceSchema
  .omit({ spooled: true })
  .partial()
  .required({ roles: true, clockMs: true })
  .extend({ refusal: z.string().optional() })
  .nullable();

const upcomingSchema = frozenPart<ArmModel>().nullable();

function recordOf(row: Node): NodeRecord {
  const { name, drained, lastSeenAt } = row;
  const reported = storedReportSchema.parse(row.presence);
  const report = { ...NEVER_SEEN, ...reported };
  const revoked = row.tokenHash === null;
  // After the clock was set back, only the counted silence shows that a node has gone.
  const silenceMs = Math.max(row.silentMs, lastSeenAt ? Date.now() - lastSeenAt.getTime() : Infinity);
  const online = !revoked && silenceMs < ONLINE_WITHIN_MS;
  const available = online && !drained && report.paused === null;
  const roles = (['run', 'grade'] as const).filter(
    (role) => row.roles.includes(role) && (reported?.roles.includes(role) ?? true),
  );
  return {
    ...report,
    name,
    roles,
    abilities: [...report.sandboxes, ...roles.filter((role) => role === 'grade')],
    online,
    available,
    running: online ? report.running : 0,
    lastSeenAt,
    silentMs: revoked ? Infinity : row.silentMs,
    awayMs: revoked ? Infinity : available ? 0 : row.awayMs,
    drained,
    revoked,
    joined: row.certificateHash !== null,
    clockOffsetMs: reported && lastSeenAt && reported.clockMs - lastSeenAt.getTime(),
    warmKey: report.warm?.key ?? null,
    refusal: reported?.refusal ?? null,
    upcoming: upcomingSchema.parse(row.upcoming),
  };
}

/** Why a node takes no work now. Null if it does. */
export function describeAbsence({ revoked, online, drained, paused, refusal }: NodeRecord): string | null {
  if (revoked) return 'revoked';
  if (refusal) return `refused: ${refusal}`;
  if (!online) return 'offline';
  if (drained) return 'drained';
  return paused && `paused: ${paused}`;
}

/**
 * Gives the node a new token, of which only the hash is kept. It replaces that of a node of the farm's
 * own home, or of one that never came, but cuts off no other machine.
 */
export async function enrolNode(
  db: Db,
  { name, roles }: Enrolment,
  certificateHash: string | null,
): Promise<string> {
  const known = await findNode(db, name);
  if (known && !known.revoked && known.lastSeenAt && (known.joined || certificateHash !== null)) {
    throw InputError.of(
      name,
      `a node of this name works for the farm; choose another, or run \`trialfarm node revoke ${name}\` first`,
    );
  }
  const token = newToken('node');
  // Until it reports again it is not online, and what it had warm cannot be counted on.
  const data = { roles, tokenHash: hashToken(token), certificateHash, lastSeenAt: null };
  await db.node.upsert({ where: { name }, create: { name, ...data }, update: data });
  return token;
}

/** It stands until the node's next report. */
export async function noteRefusal(db: Db, name: string, refusal: string): Promise<void> {
  await db.$executeRaw`
    UPDATE "Node" SET presence = presence || jsonb_build_object('refusal', ${refusal}::text) WHERE name = ${name}`;
}

export async function revokeNode(db: Db, name: string): Promise<void> {
  await db.node.update({ where: { name }, data: { tokenHash: null, certificateHash: null } });
}

export async function drainNode(db: Db, name: string, drained: boolean): Promise<void> {
  await db.node.update({ where: { name }, data: { drained } });
}

export async function findNode(db: Db, name: string): Promise<NodeRecord | null> {
  const row = await db.node.findUnique({ where: { name } });
  return row && recordOf(row);
}

export async function findNodeByToken(db: Db, token: string): Promise<NodeRecord | null> {
  const row = await db.node.findUnique({ where: { tokenHash: hashToken(token) } });
  return row && recordOf(row);
}

/** With the roles that its invitation gave it, whichever of them it takes up. */
export async function findInvitedNode(db: Db, certificateHash: string): Promise<Enrolment | null> {
  const row = await db.node.findFirst({ where: { certificateHash }, select: { name: true, roles: true } });
  return row && enrolmentSchema.parse(row);
}

/** Those of these certificates that still belong to a node. */
export async function filterValidCertificates(db: Db, hashes: string[]): Promise<Set<string | null>> {
  const rows = await db.node.findMany({
    where: { certificateHash: { in: hashes } },
    select: { certificateHash: true },
  });
  return new Set(rows.map(({ certificateHash }) => certificateHash));
}

/** Revoked nodes too. */
export async function listNodes(db: Db): Promise<NodeRecord[]> {
  return (await db.node.findMany({ orderBy: { name: 'asc' } })).map(recordOf);
}

export const LOADS_LISTED = 100;

/** A node's last loads, newest first. */
export const loadsOf = batched<ModelLoad>(
  (db, nodes) => db.$queryRaw`
    SELECT last.* FROM unnest(${nodes}::text[]) AS asked (name), LATERAL (
      SELECT * FROM "ModelLoad" WHERE node = asked.name ORDER BY "createdAt" DESC LIMIT ${LOADS_LISTED}
    ) last ORDER BY "createdAt" DESC`,
  ({ node }) => node,
);

export function canGrade({ online, roles }: NodeRecord): boolean {
  return online && roles.includes('grade');
}
