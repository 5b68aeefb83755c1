import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const source = (path) => join(import.meta.dirname, path);

/** A group of test files. The groups run one after another. */
const group = (name, groupOrder, maxWorkers, files) => ({
  extends: true,
  test: {
    name,
    maxWorkers,
    sequence: { groupOrder },
    globalSetup: 'test/support/install-programs.ts',
    ...files,
  },
});

// Beside another farm, these would starve on a small machine.
const ALONE = ['test/chaos.test.ts'];

export default defineConfig({
  resolve: {
    alias: [
      { find: /^#libs\/([\w-]+)\/([\w-]+)$/, replacement: source('libs/$1/src/$2.ts') },
      { find: /^#(libs|activities)\/([\w-]+)$/, replacement: source('$1/$2/src/index.ts') },
      { find: '#rig', replacement: source('rig/src/index.ts') },
    ],
  },
  test: {
    testTimeout: 180_000,
    hookTimeout: 240_000,
    projects: [
      group('paired', 1, 2, {
        include: ['{libs/*,services/*}/test/**/*.test.ts', 'test/*.test.ts'],
        exclude: ALONE,
      }),
      group('alone', 2, 1, { include: ALONE }),
      group('agents', 4, 1, { include: ['test/agents/*.test.ts'] }),
      group('freeze', 5, 1, { include: ['test/released/freeze.ts'] }),
      group('long', 3, 1, { include: ['test/long/*.test.ts'] }),
    ],
  },
});
