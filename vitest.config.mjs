import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import manifest from './package.json' with { type: 'json' };

// nx sets it, and the programs that the tests start would colour what they print.
delete process.env.FORCE_COLOR;

/** Tests import the source of what package.json's `imports` name in dist/. */
const alias = Object.entries(manifest.imports).map(([name, file]) => ({
  find: new RegExp(`^${name.replace('*', '(.+)')}$`),
  replacement: join(import.meta.dirname, file.replace('dist/', '').replace('*', '$1').replace(/js$/, 'ts')),
}));

/** A group of test files, with the programs that test/support/install.ts must install for it. */
const group = (name, include, needs, more = {}) => ({
  extends: true,
  test: {
    name,
    include,
    ...(needs && { globalSetup: 'test/support/install.ts', provide: { needs } }),
    ...more,
  },
});
const testsIn = (...folders) => folders.map((folder) => `${folder}/test/**/*.test.ts`);
const ALONE = { maxWorkers: 1, sequence: { groupOrder: 1 } };

const USUAL = [
  group('pure', testsIn('libs/{core,analysis,scheduling,reports}', 'bench'), null, { isolate: false }),
  group('local', testsIn('libs/{host,client,agents,runner}', 'services/*'), null),
  group('sandbox', testsIn('libs/sandbox'), 'sandbox'),
  // Groups run in the order of their names. This one has a slow file, which should not come last.
  group('checks', testsIn('libs/tasks'), 'sandbox', { isolate: false }),
  group('engines', testsIn('libs/engines'), 'engines', { isolate: false }),
  group('ledger', testsIn('libs/store'), 'postgres'),
  group('simulation', ['test/simulation/*.test.ts'], 'postgres'),
  group('workflows', testsIn('workflows'), 'temporal'),
  group('farm', ['test/*.test.ts'], 'farm', { exclude: ['test/chaos.test.ts'], isolate: false }),
  // Beside other farms, it would starve on a small machine.
  group('chaos', ['test/chaos.test.ts'], 'farm', ALONE),
];

/** Nothing in test/released/ is ever edited, and its script knows two parts by these names. */
const FREEZE_ALIAS = {
  '#libs/protocol': join(import.meta.dirname, 'libs/core/src/protocol/index.ts'),
  '#libs/system': join(import.meta.dirname, 'libs/host/src/system/index.ts'),
};

/** Each runs only under its own `--mode`, and then in place of the usual ones. */
const BY_MODE = {
  crashes: group('crashes', ['test/crashes/*.test.ts'], 'farm'),
  long: group('long', ['test/long/*.test.ts'], 'farm', ALONE),
  agents: group('agents', ['test/agents/*.test.ts'], 'farm', ALONE),
  freeze: group('freeze', ['test/released/freeze.ts', 'test/support/freeze-study.ts'], 'farm', {
    ...ALONE,
    alias: FREEZE_ALIAS,
    setupFiles: 'test/support/freeze-setup.ts',
  }),
};

export default defineConfig(({ mode }) => ({
  resolve: { alias },
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  test: {
    testTimeout: 180_000,
    hookTimeout: 240_000,
    maxWorkers: 3,
    projects: mode in BY_MODE ? [BY_MODE[mode]] : USUAL,
  },
}));
