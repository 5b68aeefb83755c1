import { PrismaPg } from '@prisma/adapter-pg';
import type { ClientBase } from 'pg';
import { type Prisma, PrismaClient } from './generated/client.js';

export type Ledger = PrismaClient;
/** The ledger, or a transaction on it. */
export type Db = Prisma.TransactionClient;

export const FIRST_REVISION = 1;
/** The revision under which an attempt's own artifacts are filed. */
export const EVIDENCE = 0;
const ROWS_PER_INSERT = 5000;
const QUEUE_LOCK = 7_404_001;
const EXPERIMENT_LOCKS = 7404;

/**
 * Prisma's adapter sends and reads times with no offset, so they are right only in a session that is set like this. And
 * Postgres would take longer to compile a query that it deems costly than to run it.
 */
function setSession(client: ClientBase): unknown {
  return client.query("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET jit = off");
}

export function openLedger(url: string): Ledger {
  return new PrismaClient({
    adapter: new PrismaPg({ connectionString: url, connectionTimeoutMillis: 10_000, onConnect: setSession }),
    transactionOptions: { maxWait: 20_000, timeout: 300_000 },
  });
}

export async function lockQueue(db: Db): Promise<void> {
  await db.$executeRaw`SELECT pg_advisory_xact_lock(${QUEUE_LOCK})`;
}

/** Changes to the queue happen one at a time, so that each sees the whole of those before it. */
export function withQueue<T>(ledger: Ledger, change: (db: Db) => Promise<T>): Promise<T> {
  return ledger.$transaction((db) => lockQueue(db).then(() => change(db)));
}

/**
 * For an experiment's state, amendments and revisions, whose making can take long, and must hold up no lane. The
 * rounds of its reviews share its lock. `change` may lock the queue, but no holder of the queue may take this lock.
 */
export function withExperimentLock<T>(
  ledger: Ledger,
  id: string,
  change: (db: Db) => Promise<T>,
): Promise<T> {
  return ledger.$transaction(async (db) => {
    await db.$executeRaw`
      SELECT pg_advisory_xact_lock(${EXPERIMENT_LOCKS}::int, hashtext(COALESCE("reviewOf", id))) FROM "Experiment" WHERE id = ${id}`;
    return change(db);
  });
}

/** Postgres refuses NUL and half characters, and text from agents and engines may hold both. */
export function toStorable<Value>(value: Value): Value {
  const mend = (_: string, part: unknown): unknown =>
    typeof part === 'string' ? part.replace(/[\0\p{Cs}]/gu, '\ufffd') : part;
  return JSON.parse(JSON.stringify(value, mend)) as Value;
}

/** Prisma's JSON type refuses an interface, for want of an index signature. */
export function asJson(value: object): object {
  return value;
}

/** Many times faster than `createMany`. Every row has the keys of the first. */
export async function insertMany<Table extends Prisma.ModelName>(
  db: Db,
  table: Table,
  rows: Extract<Prisma.TypeMap['model'][Table]['operations']['createMany']['args']['data'], unknown[]>,
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {})
    .map((name) => `"${name}"`)
    .join();
  const insert = `INSERT INTO "${table}" (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::"${table}", $1::json)`;
  for (let start = 0; start < rows.length; start += ROWS_PER_INSERT)
    await db.$executeRawUnsafe(insert, JSON.stringify(rows.slice(start, start + ROWS_PER_INSERT)));
}
