// The second half of `npm run freeze`: a farm with what the first script, which is never edited, does not know of.
// test/released-studies.test.ts holds later versions to it.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exec, packageRoot } from '#libs/host/system';
import manifest from '../../package.json' with { type: 'json' };
import { Farm } from './farm.js';
import { experiment, shell, task } from './specs.js';

const target = join(packageRoot, 'test/released', manifest.version);

/** It is stored with its answer, so a later version is asked the very same. */
const QUERY = `{
  experiments(first: 10) { nodes {
    id state specHash revision
    savings { reused stopped }
    decisions { outcome look originalOutcome stop { slots } }
    matrix(rows: ["id"], measure: "tests") { cells { row rate stopped } }
    trials(first: 50) { nodes { id status stopped reusedFrom attempts {
      ending grade wallMs queuedMs engineMs overlap
      testCredit { share flags }
      checks { name guard tests { passed total failures { name outcome message } } }
      artifacts { name sha256 }
    } } }
  } }
  speeds { node modelId weights loadMs points { depth decodePerSecond } }
  models { id hash bytes }
}`;

const AGENT = shell(
  `curl -sSf "$OPENAI_BASE_URL/chat/completions" -d '{"messages":[{"role":"user","content":"Go"}]}' | grep -o 'is [0-9]*' | cut -c4- >answer.txt`,
);
const TESTED = task('tested', {
  'task.yaml': 'checks: [{ name: unit, run: node --test-reporter=tap a.test.js, report: { format: tap } }]',
  'hidden/a.test.js': `const { test } = require('node:test');
const answer = Number(require('fs').readFileSync('answer.txt'));
test('is above zero', () => require('assert').ok(answer > 0));
test('is 42', () => require('assert').equal(answer, 42));`,
});

const scriptOf = (text) =>
  JSON.stringify({
    conversations: [
      { when: 'Go', replies: [{ text }] },
      { replies: [{ text: 'word '.repeat(80), cut: true }] },
    ],
  });
const sweepOver = (...id) => ({ m: { engine: 'scripted', context: '2k', sweep: { id } } });

test(`stores a study of version ${manifest.version}`, { timeout: 600_000 }, async () => {
  const farm = new Farm();
  onTestFinished(() => farm.destroy());
  farm.write({ 'scripts/right.yaml': scriptOf('It is 42'), 'scripts/wrong.yaml': scriptOf('It is 7') });
  await farm.up({ overlap: 2, engines: { scripted: { kind: 'scripted', scripts: './scripts' } } });

  const study = experiment([TESTED, 'plain'], {
    agents: { a: AGENT },
    models: sweepOver('right'),
    repetitions: 2,
  });
  await farm.finish(await farm.submit(study));
  const [baseline, candidate] = ['right', 'wrong'].map((id) => ({ labels: { id } }));
  const grown = await farm.submit({
    ...study,
    models: sweepOver('right', 'wrong'),
    repetitions: 10,
    reuse: true,
    decisions: [{ name: 'gain', baseline, candidate, minUplift: 0.1, minTasks: 2 }],
    stopEarly: ['decisions'],
  });
  await farm.finish(grown, 400_000);
  await farm.succeed('export', grown, '--out', 'bundle.tar.gz');

  farm.write({ 'speed.yaml': JSON.stringify({ models: study.models }), 'pushed.gguf': 'GGUF' });
  await farm.succeed('speed', 'speed.yaml', '--repetitions', '1');
  await farm.succeed('model', 'push', 'pushed.gguf');

  const answer = await farm.graphql(QUERY);
  const { savings, trials } = answer.experiments.nodes.find(({ id }) => id === grown);
  expect(savings.reused).toBe(4);
  expect(savings.stopped).toBeGreaterThan(0);
  expect(trials.nodes.some(({ attempts }) => attempts[0]?.overlap === 2)).toBe(true);
  expect([answer.speeds.length, answer.models.length]).toEqual([1, 1]);

  await farm.succeed('down');
  await farm.succeed('backup', 'backup');
  mkdirSync(target, { recursive: true });
  const packing = ['--owner=0', '--group=0', '-C', farm.folder, 'backup', 'bundle.tar.gz'];
  await exec('tar', ['-czf', join(target, 'study.tar.gz'), ...packing]);
  writeFileSync(join(target, 'study.json'), `${JSON.stringify({ query: QUERY, answer, bundled: grown })}\n`);
});
