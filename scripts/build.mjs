// Generates the Prisma and API clients, compiles, and bundles the workflows, the services and the console. swc compiles
// in a tenth of tsc's time, and checks no types: `npm run typecheck` does that.
import { execFile } from 'node:child_process';
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { transformFile } from '@swc/core';
import { glob } from 'tinyglobby';
import { bundleService } from './bundle-service.mjs';

const SERVICES = ['api/src/main', 'api/src/worker/jobs', 'controller/src/main', 'cli/src/stack/supervisor'];

/** @type {import('@swc/core').Options} */
const COMPILER = {
  swcrc: false,
  sourceMaps: 'inline',
  // A process keeps each module's whole text in memory.
  inlineSourcesContent: false,
  jsc: {
    target: 'es2022',
    parser: { syntax: 'typescript', decorators: true },
    transform: {
      legacyDecorator: true,
      decoratorMetadata: true,
      verbatimModuleSyntax: true,
      react: { runtime: 'automatic', importSource: 'preact' },
    },
  },
};

/** @param {string[]} patterns @returns {Promise<void>} */
async function compile(...patterns) {
  for (const source of await glob(patterns)) {
    const target = join('dist', source.replace(/\.tsx?$/, '.js'));
    await mkdir(dirname(target), { recursive: true });
    await writeFile(
      target,
      (await transformFile(source, { ...COMPILER, sourceFileName: relative(dirname(target), source) })).code,
    );
  }
}

/** @returns {Promise<void>} */
async function generateLedgerClient() {
  // `generate` does not use the schema engine, but would download it unless told that it has one.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  await promisify(execFile)(process.execPath, ['prisma/node_modules/prisma/build/index.js', 'generate'], {
    env,
  });
  await compile('libs/store/src/ledger/generated/**/*.ts');
}

/** @returns {Promise<void>} */
async function generateApiClient() {
  await promisify(execFile)(process.execPath, ['scripts/generate-client.mjs']);
  await compile('libs/client/src/graphql/generated/**/*.ts');
}

/** @returns {Promise<void>} */
async function compileSources() {
  await compile(
    '{libs/*,activities/*,workflows,services/*,rig,bench}/src/**/*.{ts,tsx}',
    'workflows/client/*.ts',
    '!services/console',
    '!**/generated',
  );
  await chmod('dist/services/cli/src/main.js', 0o755);
}

/** @returns {Promise<void>} */
async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = resolve('dist/workflows/src/index.js');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  await writeFile('dist/workflows/bundle.js', code);
}

/** @returns {Promise<void>} */
async function buildConsole() {
  const { build } = await import('vite');
  await build({ root: 'services/console' });
}

/** It runs in any image, where no package is installed. @returns {Promise<void>} */
async function bundleChangesProgram() {
  const { build } = await import('vite');
  await build({
    configFile: false,
    logLevel: 'warn',
    ssr: { noExternal: true },
    build: {
      ssr: 'libs/sandbox/src/changes/inside/main.ts',
      outDir: 'dist/libs/sandbox',
      emptyOutDir: false,
      license: { fileName: 'licenses.md' },
      rolldownOptions: { output: { format: 'cjs', entryFileNames: 'changes.cjs' } },
    },
  });
}

await rm('dist', { recursive: true, force: true });
const compiled = compileSources();
const clients = Promise.all([generateLedgerClient(), generateApiClient(), compiled]);
await Promise.all([
  bundleChangesProgram(),
  compiled.then(bundleWorkflows),
  clients.then(buildConsole),
  ...SERVICES.map((name) => clients.then(() => bundleService(`dist/services/${name}.js`))),
]);
