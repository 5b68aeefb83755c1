// The ledger as PostgreSQL's COPY text, which needs no pg_dump of the server's own version and no superuser.

import type { Readable, Writable } from 'node:stream';
import pg from 'pg';
import copy from 'pg-copy-streams';
import { appliedMigrations, connect, migrate, listMigrations } from './migrate.js';

const quoted = pg.escapeIdentifier;
const UTC_MIGRATION = '20261228000000_utc_times';
/**
 * A restore must not undo a sign-out. The rest follow from other tables, and a trigger counts the scores again as they
 * are loaded.
 */
const LEFT_OUT = ['SignIn', 'ScoreCount', 'PackedRows', 'KeptAnswer'];
const TIMES_IT_MENDS = ['createdAt', 'updatedAt', 'startedAt', 'endedAt', 'lastSeenAt'];

export interface LedgerDump {
  migrations: string[];
  tables: {
    name: string;
    columns: string[];
    /** Whatever the caller knows its rows by. */
    content: string;
    /** The rows that can never go: all of an insert-only table's, and none of another's. */
    lasting: number;
  }[];
  sequences: { name: string; value: string }[];
}

type Table = Pick<LedgerDump['tables'][number], 'name' | 'columns'>;

async function withClient<T>(url: string, use: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = await connect(url);
  return use(client).finally(() => client.end());
}

async function readTables(client: pg.Client): Promise<Table[]> {
  const { rows } = await client.query<Table>(`
    SELECT table_name::text AS name, array_agg(column_name::text ORDER BY ordinal_position) AS columns
    FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
    WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' AND table_name <> '_prisma_migrations'
    GROUP BY 1 ORDER BY 1`);
  return rows;
}

function copyOf({ name, columns }: Table): string {
  return `COPY ${quoted(name)} (${columns.map(quoted).join()})`;
}

/** Gives `save` each table as it was at one moment, while the farm works on. */
export function dumpLedger(url: string, save: (rows: Readable) => Promise<string>): Promise<LedgerDump> {
  return withClient(url, async (client) => {
    await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL DateStyle = 'ISO'");
    const migrations = (await appliedMigrations(client)).map(({ name }) => name).sort();
    const tables: LedgerDump['tables'] = [];
    const { rows: insertOnly } = await client.query<{ name: string }>(
      "SELECT relname::text AS name FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid WHERE tgname = 'insert_only'",
    );
    for (const table of (await readTables(client)).filter(({ name }) => !LEFT_OUT.includes(name))) {
      const rows = client.query(copy.to(`${copyOf(table)} TO STDOUT`));
      const content = await save(rows);
      const {
        rows: [{ count = 0 } = {}],
      } = await client.query<{ count: number }>(`SELECT count(*)::int FROM ${quoted(table.name)}`);
      tables.push({
        ...table,
        content,
        lasting: insertOnly.some(({ name }) => name === table.name) ? count : 0,
      });
    }
    const { rows: sequences } = await client.query<LedgerDump['sequences'][number]>(`
      SELECT sequencename::text AS name, last_value::text AS value FROM pg_sequences
      WHERE schemaname = current_schema() AND last_value IS NOT NULL`);
    return { migrations, tables, sequences };
  });
}

/** Throws unless the dump can go into this database, and would replace no result there. */
export async function requireRoomFor(url: string, { migrations }: LedgerDump): Promise<void> {
  const known = await listMigrations();
  if (migrations.some((name) => !known.includes(name)))
    throw new Error('A newer Trialfarm wrote this backup');
  await withClient(url, async (client) => {
    const tables = await readTables(client);
    for (const { name } of tables.filter((table) => !['Node', ...LEFT_OUT].includes(table.name))) {
      if ((await client.query(`SELECT FROM ${quoted(name)} LIMIT 1`)).rowCount)
        throw new Error('This farm has data of its own. Restore into an empty home, or an empty database.');
    }
  });
}

/** The services migrate an empty ledger as they start, perhaps past the dump's version. */
async function undoLaterMigrations(
  client: pg.Client,
  { migrations }: Pick<LedgerDump, 'migrations'>,
): Promise<void> {
  const tables = (await readTables(client)).map(({ name }) => quoted(name));
  const applied = tables.length > 0 ? await appliedMigrations(client) : [];
  if (applied.every(({ name }) => migrations.includes(name))) return;
  const { rows: enums } = await client.query<{ name: string }>(
    "SELECT quote_ident(typname) AS name FROM pg_type WHERE typtype = 'e' AND typnamespace = current_schema()::regnamespace",
  );
  // Several statements in one query are one transaction.
  await client.query(
    `DROP TABLE _prisma_migrations, ${tables.join()}; DROP TYPE ${enums.map(({ name }) => name).join()}; DROP FUNCTION refuse_change`,
  );
}

/** The migration to UTC needs each time as the dump spells it, with the offset of the server that stored it. */
async function holdTimesAsText(client: pg.Client, tables: Table[]): Promise<void> {
  for (const { name, columns } of tables) {
    for (const column of columns.filter((one) => TIMES_IT_MENDS.includes(one)))
      await client.query(`ALTER TABLE ${quoted(name)} ALTER ${quoted(column)} TYPE text`);
  }
}

/** Call `requireRoomFor` first. All or nothing. The rows go into the tables that they came from, and the later migrations then run on them. */
export async function loadLedger(
  url: string,
  { migrations, tables, sequences }: LedgerDump,
  fill: (content: string, rows: Writable) => Promise<void>,
): Promise<void> {
  await withClient(url, (client) => undoLaterMigrations(client, { migrations }));
  await migrate(url, { only: migrations });
  await withClient(url, async (client) => {
    await client.query('BEGIN; DELETE FROM "Node"');
    // Trials, packets and attempts refer to each other in a ring, so no order of the tables would do.
    const { rows: keys } = await client.query<Record<'owner' | 'name' | 'definition', string>>(`
      SELECT conrelid::regclass::text AS owner, quote_ident(conname) AS name, pg_get_constraintdef(oid) AS definition
      FROM pg_constraint WHERE contype = 'f' AND connamespace = current_schema()::regnamespace`);
    for (const { owner, name } of keys) await client.query(`ALTER TABLE ${owner} DROP CONSTRAINT ${name}`);
    if (!migrations.includes(UTC_MIGRATION)) await holdTimesAsText(client, tables);
    for (const table of tables)
      await fill(table.content, client.query(copy.from(`${copyOf(table)} FROM STDIN`)));
    for (const { owner, name, definition } of keys)
      await client.query(`ALTER TABLE ${owner} ADD CONSTRAINT ${name} ${definition}`);
    for (const { name, value } of sequences)
      await client.query('SELECT setval($1, $2)', [quoted(name), value]);
    await client.query('COMMIT');
  });
  await migrate(url);
}
