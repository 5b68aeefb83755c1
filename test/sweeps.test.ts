import { afterAll, beforeAll, expect, test } from 'vitest';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, task } from './support/specs.js';

const farm = new SharedFarm();

const SPEC = `name: swept
tasks: [t]
models:
  m: { engine: scripted, id: script, context: 64k, sweep: { sampler.temperature: [0.20, 1.0] } }
agents:
  a:
    kind: command
    command: [sh, -c, ${JSON.stringify(`${ASK} && cp /opt/files/* answer.txt`)}]
    sweep: { files: [[right], [wrong]] }
preflight: { agents: skip, tasks: skip }
`;

beforeAll(async () => {
  farm.write({
    'script.yaml': 'conversations: [{ replies: [{ text: Done. }] }]',
    'spec.yaml': SPEC,
    right: '42\n',
    wrong: '7\n',
  });
  farm.writeTask('t', task('t'));
  await farm.up({ engines: { scripted: { kind: 'scripted', scripts: '.' } } });
});
afterAll(() => farm.destroy());

test('a sweep runs as labelled arms, from a file and through the API', async () => {
  const shown = await farm.succeed('run', 'spec.yaml');
  expect(shown).toMatch(/arm +│ sampler.temperature +│ files +│ accepted/);
  expect(shown).toMatch(/m \/ a \(scripted\) +│ 0.20 +│ \[right\] +│ 1\/1/);
  expect(shown).toMatch(/m \/ a \(scripted\) +│ 1.0 +│ \[wrong\] +│ 0\/1/);
  const [, id] = /^Experiment (\S+):/.exec(shown);

  const report = await farm.succeed('report', id, '--rows', 'files', '--no-transcripts', '-o', '-');
  expect(report).toMatch(/\[right\]<\/th><td><span class="cell rate5"><b>100%<\/b><small>2\/2/);
  expect(await farm.cli(['report', id, '--columns', 'fils'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the nearest is "files"'),
  });

  const swept = (values) =>
    experiment(['u'], { models: { m: { engine: 'none', sweep: { id: ['a'], context: values } } } });
  await expect(farm.submit(swept(['8k', 'much']))).rejects.toThrow(
    'models.m.sweep.context[1]: expected a number',
  );
  const other = await farm.submit(JSON.stringify(swept(['8k', 16_384])));
  await farm.succeed('cancel', other);
  expect((await farm.experiment(other, 'sweeps { entries }')).sweeps).toEqual([
    { entries: ['m:id=a:context=8k', 'm:id=a:context=16384'] },
  ]);
  await farm.finish(other);
});
