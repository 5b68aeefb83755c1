import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exec, packageRoot } from '#libs/host/system';
import { expectConsole } from '../support/console.js';
import { Farm } from '../support/farm.js';

const PROGRAM = `import { createClient, TrialfarmError } from 'trialfarm';

const farm = createClient();
const { experiments } = await farm.query({ experiments: { nodes: { state: true, counts: { accepted: true } } } });
const accepted: number = experiments.nodes[0].counts.accepted;
// @ts-expect-error It was not selected.
experiments.nodes[0].name;
const refusal = await farm.mutation({ submitExperiment: { __args: { spec: {} }, id: true } }).catch((error: TrialfarmError) => error.code);
console.log(experiments.nodes[0].state, accepted, refusal);
`;

async function tarballOf(folder, run) {
  await run('git', ['clone', '--quiet', packageRoot, 'clone']);
  await run('npm', ['pack', '--pack-destination', folder], 'clone');
  await run('rm', ['-rf', 'clone']);
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz')),
  );
}

// Both take the last commit.
test.each([
  ['a tarball', tarballOf],
  ['a git URL', () => `git+file://${packageRoot}`],
])(
  'installed from %s, it runs the quickstart, serves the console, and its client is typed',
  { timeout: 900_000 },
  async (_, sourceOf) => {
    const farm = new Farm();
    onTestFinished(() => farm.destroy());
    const run = (file, args, cwd = '.', env = {}) =>
      exec(file, args, { cwd: join(farm.folder, cwd), env: { ...farm.env, ...env } });
    const source = await sourceOf(farm.folder, run);
    mkdirSync(join(farm.folder, 'empty'));
    await run('npm', ['install', '--prefix', '.', source], 'empty');
    expect((await run('npx', ['--no', 'trialfarm', 'quickstart'], 'empty')).stdout).toMatch(
      /6\/6[^]*`trialfarm down`/,
    );
    await expectConsole(farm.addresses.api, farm.settings.token, 'quickstart-scripted');

    farm.write({ 'empty/main.mts': PROGRAM });
    await run(
      join(packageRoot, 'node_modules/.bin/tsc'),
      ['--strict', '--module', 'nodenext', '--target', 'es2022', 'main.mts'],
      'empty',
    );
    const access = { TRIALFARM_URL: farm.addresses.api, TRIALFARM_TOKEN: farm.settings.token };
    expect((await run(process.execPath, ['main.mjs'], 'empty', access)).stdout).toMatch(
      /^COMPLETED \d+ BAD_USER_INPUT\n$/,
    );
  },
);
