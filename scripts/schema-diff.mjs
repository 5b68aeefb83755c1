// Run with node --experimental-wasm-modules, as `npm run schema:diff` does.
// Prints the SQL that takes the committed prisma/schema.prisma to the one in the working tree, for a new
// migration. With --from-empty, the SQL for the whole schema. It uses Prisma's WebAssembly engine,
// because the native one is a download from outside the package registry.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import { SchemaEngine } from '@prisma/schema-engine-wasm';

const path = 'prisma/schema.prisma';
const schema = readFileSync(path, 'utf8');

/** @type {(content: string) => import('@prisma/schema-engine-wasm').DiffTarget} */
const target = (content) => ({ tag: 'schemaDatamodel', files: [{ path, content }] });

// The engine insists on a connection, although comparing two texts needs no database.
/** @type {import('@prisma/driver-adapter-utils').SqlDriverAdapter} */
const noDatabase = {
  provider: 'postgres',
  adapterName: 'none',
  queryRaw: async () => ({ columnNames: [], columnTypes: [], rows: [] }),
  executeRaw: async () => 0,
  executeScript: async () => undefined,
  startTransaction: () => Promise.reject(new Error('There is no database')),
  dispose: async () => undefined,
};
const connect = async () => noDatabase;
const connection = { ...noDatabase, connect, connectToShadowDb: connect };
const engine = await SchemaEngine.new(
  { datamodels: [[path, schema]] },
  () => undefined,
  bindMigrationAwareSqlAdapterFactory(connection),
);
const { stdout } = await engine.diff({
  from: process.argv.includes('--from-empty')
    ? { tag: 'empty' }
    : target(execFileSync('git', ['show', `HEAD:${path}`], { encoding: 'utf8' })),
  to: target(schema),
  script: true,
  exitCode: null,
  filters: { externalTables: [], externalEnums: [] },
});
process.stdout.write(stdout ?? '');
