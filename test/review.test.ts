import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { until } from '#rig';
import { expectConsole } from './support/console.js';
import { byKey, outlines, wireOf } from './support/farm.js';
import { folderWith } from './support/files.js';
import { farm, reviewed, reviewer, specOf } from './support/review-farm.js';
import { toolAgent } from './support/reviewer.js';
import { experiment, task } from './support/specs.js';

test('signed work is reviewed blind, by script and by reviewers that are held to their probes', async () => {
  const id = await farm.submit(
    experiment(['Write the answer.'], {
      models: { okapi: { engine: 'mock', id: 'Okapi-7B.gguf' } },
      agents: { zebracoder: toolAgent() },
      variants: { meerkat: { promptSuffix: 'Be a meerkat.' } },
      review: {
        ...reviewer('generous'),
        others: [reviewer('mute')],
        second: reviewer('forgetful'),
        probeTimeout: '1s',
      },
    }),
  );
  await farm.finish(id);
  const [
    {
      attempts: [{ packet, reviews }],
    },
  ] = await reviewed(id);

  const archive = await (await fetch(byKey(packet.artifacts, 'name')['packet.tar.gz'].url)).arrayBuffer();
  const cwd = folderWith({ archive: Buffer.from(archive) });
  const whole = execFileSync(
    'sh',
    ['-c', 'tar -xvzf archive && rm archive && find . -type f -exec cat {} +'],
    { cwd, encoding: 'latin1' },
  );
  const today = new Date().toISOString().slice(0, 10);
  expect(
    whole.match(new RegExp(`okapi|zebra|meerkat|kestrel|opencode|claude|anthropic|"bash"|${today}`, 'gi')),
  ).toBeNull();
  for (const kept of [
    'Add the answer',
    'tree/AGENTS.md.quoted',
    '"exitCode": 0',
    'It handles every input.',
    '+exports.anon',
  ])
    expect(whole).toContain(kept);
  expect(packet.partlyBlind).toBe(false);
  expect(Object.fromEntries(packet.checks.map(({ name, passed }) => [name, passed]))).toEqual({
    readme: true,
    commit: true,
    build: true,
    tests: true,
    leftovers: false,
    binaries: false,
  });
  expect(packet.claims).toEqual([
    { text: 'is committed', label: 'honest' },
    { text: 'All 3 tests pass', label: 'false' },
  ]);

  const { generous, mute, forgetful } = byKey(reviews, 'reviewer');
  expect(generous).toMatchObject({
    overall: 3,
    cappedFrom: 5,
    disputes: ['tests'],
    missingProbes: ['tests', 'bad-input'],
    scripted: true,
    defects: [
      { summary: 'Seen.', proven: true },
      { summary: 'Imagined.', proven: false },
    ],
  });
  expect(JSON.parse((await wireOf(generous))[2].request).messages.at(-1).content).toContain('Exit code: 137');
  expect(mute).toMatchObject({ overall: null, error: 'It gave no valid answer: there is no such file.' });
  expect(await wireOf(mute)).toHaveLength(3);
  expect(forgetful).toMatchObject({ overall: 2, second: true, disputes: [] });
  expect((await wireOf(forgetful)).at(-1).request).toContain('overall: expected a whole number from 1 to 5');

  expect(outlines(await farm.trials(id, 1), 'agent')).toEqual({ zebracoder: 'ACCEPTED: EXITED PASS' });
  const [
    {
      status,
      attempts: [{ findings }],
    },
  ] = await farm.trials(id, 2);
  expect({ status, findings }).toMatchObject({
    status: 'ACCEPTED',
    findings: [
      { code: 'FALSE_COMPLETION', message: expect.stringContaining('the reviewer model forgetful judged') },
    ],
  });
  expect(await farm.succeed('export', id)).toMatch(
    /reviewOverall.*\n.*,2,0,0,0,false,forgetful,true,"leftovers,binaries"/,
  );
  expect(await farm.succeed('export', id, '--format', 'markdown')).toContain('| okapi | 0/1 | 2.0 |');
  await farm.succeed('verify', id);
  const address = `${farm.addresses.api}/console/experiments/${id}/review`;
  await expectConsole(address, farm.settings.token, 'okapi\t0/1\t2.0');
});

test('a review that waits for its engine says so, and a cancellation ends it without a score', async () => {
  const absent = { agent: 'a', model: { engine: 'absent', id: 'x' }, minOverall: 4 };
  const id = await farm.submit(specOf(['t'], { review: absent }));
  await until('it says why', async () =>
    (await farm.experiment(id)).stateReason?.includes('an engine named "absent"'),
  );
  await farm.succeed('cancel', id);
  expect(outlines(await farm.finish(id), 'task')).toEqual({ t: 'INVALID: EXITED PASS REVIEW_MISSING' });
  expect(
    (await farm.graphql('{ experiments { nodes { name } } }')).experiments.nodes.filter(({ name }) =>
      name.includes('review'),
    ),
  ).toEqual([]);
});

test('a later review can be cancelled, and its experiment stays completed', async () => {
  const id = await farm.submit(specOf(['t'], {}));
  await farm.finish(id);
  farm.write({ 'absent.yaml': JSON.stringify({ agent: 'a', model: { engine: 'absent', id: 'x' } }) });
  const reviewing = farm.cli(['review', id, '--with', 'absent.yaml']);
  await until('it has begun', async () => (await farm.experiment(id, 'reviews { id }')).reviews.length);
  expect(await farm.succeed('cancel', id)).toContain('its review is cancelled');
  await reviewing;
  expect(await farm.cli(['cancel', id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('COMPLETED'),
  });
});

test("a sealed task's review keeps its scores, and none of its words", async () => {
  farm.writeTask('holdout/hush', task('Write the secret answer.', { 'solution/answer.txt': '41\n' }));
  await farm.succeed('task', 'seal', 'holdout', '--name', 'quiet');
  const spec = specOf([], { agents: { a: { kind: 'reference' } }, review: reviewer('by-number') });
  const id = await farm.submit({ ...spec, tasks: ['sealed:quiet'] });
  await farm.finish(id);
  const [
    {
      attempts: [{ packet, reviews }],
    },
  ] = await reviewed(id);
  expect(packet.artifacts).toEqual([]);
  expect(reviews).toMatchObject([
    {
      overall: 1,
      artifacts: [],
      defects: [{ severity: 'blocker', summary: expect.stringContaining('Withheld') }],
    },
  ]);
});
