// Generates the Prisma client, compiles, and bundles the workflows. `npm run typecheck` checks the types.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

rmSync('dist', { recursive: true, force: true });

// `generate` does not use the schema engine, but would download it unless told that it has one.
const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
execFileSync(process.execPath, ['node_modules/prisma/build/index.js', 'generate'], { env });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--noCheck'], { stdio: 'inherit' });
chmodSync('dist/services/cli/src/main.js', 0o755);

const workflowsPath = resolve('dist/workflows/src/index.js');
const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
writeFileSync('dist/workflows/bundle.js', code);
