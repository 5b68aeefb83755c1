import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { dumpLedger, listMigrations, loadLedger, migrate, requireRoomFor } from '#libs/store/ledger';
import { packageRoot } from '#libs/host/system';
import { writeFiles } from '#rig';
import { folderWith } from '../../../test/support/files.js';
import { newDatabase, query } from './support.js';

test("the migrations give exactly the tables of Prisma's schema", async () => {
  const url = await newDatabase();
  await query(
    url,
    execFileSync('npm', ['run', '-s', 'schema:diff', '--', '--from-empty'], {
      cwd: packageRoot,
      encoding: 'utf8',
    }),
  );
  const catalogue = `SELECT line FROM (
    SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default, datetime_precision) AS line
      FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    UNION SELECT enumtypid::regtype || enumlabel FROM pg_enum
  ) AS lines WHERE line NOT LIKE '%_prisma_migrations%' ORDER BY 1`;
  const expected = await query(url, catalogue);
  expect(expected.length).toBeGreaterThan(100);
  const migrated = await newDatabase();
  await migrate(migrated);
  expect(await query(migrated, catalogue)).toEqual(expected);
});

test('a migration is applied once and whole, and a ledger that does not fit is refused', async () => {
  const url = await newDatabase();
  const folder = folderWith();
  cpSync(join(packageRoot, 'prisma/migrations'), folder, { recursive: true });
  await Promise.all([migrate(url, { folder }), migrate(url, { folder })]);

  writeFiles(folder, { '9_next/migration.sql': 'CREATE TABLE added (); SELECT 1 / 0;' });
  await expect(migrate(url, { folder })).rejects.toThrow(/division by zero/);
  writeFiles(folder, { '9_next/migration.sql': 'CREATE TABLE added ();' });
  await migrate(url, { folder });
  await expect(migrate(url)).rejects.toThrow(/a newer Trialfarm wrote it/);
  writeFiles(folder, { '9_next/migration.sql': 'CREATE TABLE other ();' });
  await expect(migrate(url, { folder })).rejects.toThrow(/has changed since it was applied/);
});

test("an earlier version's dump loads into an empty ledger of this one, with no superuser", async () => {
  const old = await newDatabase();
  await migrate(old, { only: (await listMigrations()).sort().slice(0, 2) });
  await query(old, `INSERT INTO "WeightsPush" (name, hash, files) VALUES (E'a\\tb\\n', 'h', '[]')`);
  const dump = await dumpLedger(old, text);

  await query(old, "CREATE ROLE plain LOGIN PASSWORD 'plain'");
  const fresh = (await newDatabase('OWNER plain')).replace(/\/\/.*@/, '//plain:plain@');
  await migrate(fresh);
  await requireRoomFor(fresh, dump);
  await loadLedger(fresh, dump, (content, rows) => pipeline([content], rows));
  await query(fresh, `INSERT INTO "WeightsPush" (name, hash, files) VALUES ('next', 'h', '[]')`);
  expect(await query(fresh, 'SELECT id, name FROM "WeightsPush" ORDER BY id')).toEqual([
    { id: 1, name: 'a\tb\n' },
    { id: 2, name: 'next' },
  ]);
  expect(await query(fresh, 'SELECT * FROM "AccessToken"')).toEqual([]);
  await expect(requireRoomFor(fresh, dump)).rejects.toThrow(/has data of its own/);
});

test("an earlier version's scores are counted, also from a backup, and a new backup counts none twice", async () => {
  const COUNTS = 'SELECT revision, status::text, trials FROM "ScoreCount" ORDER BY 1, 2';
  const restore = async (from) => {
    const [url, dump] = await Promise.all([newDatabase(), dumpLedger(from, text)]);
    await migrate(url);
    await loadLedger(url, dump, (content, rows) => pipeline([content], rows));
    return query(url, COUNTS);
  };
  const old = await newDatabase();
  await migrate(old, { only: (await listMigrations()).filter((name) => name < '20261227') });
  await query(
    old,
    `INSERT INTO "Experiment" (id, name, spec, "specHash", planned) VALUES ('x', 'x', '{}', '', 3);
    INSERT INTO "Trial" (id, "experimentId", ordinal, model, agent, variant, task, repetition)
    SELECT n, 'x', n, 'm', 'a', 'v', 't', n FROM generate_series(1, 3) n;
    INSERT INTO "Score" ("trialId", revision, "experimentId", status) VALUES
    ('1', 1, 'x', 'ACCEPTED'), ('2', 1, 'x', 'ACCEPTED'), ('3', 1, 'x', 'ERRORED'), ('1', 2, 'x', 'INVALID')`,
  );
  const counts = [
    { revision: 1, status: 'ACCEPTED', trials: 2 },
    { revision: 1, status: 'ERRORED', trials: 1 },
    { revision: 2, status: 'INVALID', trials: 1 },
  ];
  expect(await restore(old)).toEqual(counts);
  await migrate(old);
  expect(await query(old, COUNTS)).toEqual(counts);
  expect(await restore(old)).toEqual(counts);
});

test('a backup revives no sign-in, and a farm that has only sign-ins counts as empty', async () => {
  const [from, into] = [await newDatabase(), await newDatabase()];
  for (const url of [from, into]) {
    await migrate(url);
    await query(
      url,
      `INSERT INTO "SignIn" VALUES ('${url === from ? 'old' : 'new'}', 'c', 't', 'p', false, now())`,
    );
  }
  const dump = await dumpLedger(from, text);
  await requireRoomFor(into, dump);
  await loadLedger(into, dump, (content, rows) => pipeline([content], rows));
  expect(await query(into, 'SELECT "keyHash" FROM "SignIn"')).toEqual([{ keyHash: 'new' }]);
});

test('a waiting trial of 0.1.0 keeps what it needs of its node', async () => {
  const url = await newDatabase();
  await migrate(url, { only: (await listMigrations()).filter((name) => name < '20261227') });
  await query(
    url,
    `SET session_replication_role = replica;
    INSERT INTO "OpenTrial" ("trialId", "experimentId", ordinal, model, task, repetition, needs)
    VALUES ('a', 'x', 0, 'm', 't', 1, ''), ('b', 'x', 1, 'm', 't', 2, 'grade,image')`,
  );
  await migrate(url);
  expect(await query(url, 'SELECT needs::text[] FROM "OpenTrial" ORDER BY ordinal')).toEqual([
    { needs: [] },
    { needs: ['grade', 'image'] },
  ]);
});
