import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const source = (path) => join(import.meta.dirname, path);

export default defineConfig({
  resolve: {
    alias: [
      { find: /^#libs\/([\w-]+)\/([\w-]+)$/, replacement: source('libs/$1/src/$2.ts') },
      { find: /^#(libs|activities)\/([\w-]+)$/, replacement: source('$1/$2/src/index.ts') },
    ],
  },
  test: {
    include: ['{libs/*,services/*}/test/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: 'test/support/install-programs.ts',
    // A farm is six processes. Two at once would starve each other on a small machine.
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 240_000,
  },
});
