import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const source = (path) => join(import.meta.dirname, path);

// These start several nodes, or depend on their pace. Beside another farm they would starve on a small machine.
const ALONE = ['test/{fleet,chaos,absence}.test.ts'];

export default defineConfig({
  resolve: {
    alias: [
      { find: /^#libs\/([\w-]+)\/([\w-]+)$/, replacement: source('libs/$1/src/$2.ts') },
      { find: /^#(libs|activities)\/([\w-]+)$/, replacement: source('$1/$2/src/index.ts') },
    ],
  },
  test: {
    testTimeout: 180_000,
    hookTimeout: 240_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'paired',
          include: ['{libs/*,services/*}/test/**/*.test.ts', 'test/**/*.test.ts'],
          exclude: ALONE,
          globalSetup: 'test/support/install-programs.ts',
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          name: 'alone',
          include: ALONE,
          globalSetup: 'test/support/install-programs.ts',
          maxWorkers: 1,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
