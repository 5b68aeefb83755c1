import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '#rig';
import { readHistories } from './support/histories.js';
import { answer, sendJson, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, task } from './support/specs.js';

const MARKS = ['name', 'message', 'file', 'prompt', 'sealedName', 'engineKey', 'agentSecret'];
const hidden = Object.fromEntries(
  MARKS.map((mark) => [mark, `${mark.toLowerCase()}-${randomUUID().slice(0, 8)}`]),
);
const farm = new SharedFarm({ PROVIDER_KEY: hidden.engineKey });
const refused = new Set();
// As some providers do, it quotes the request in its error.
const mock = await startMockEngine(({ prompt, headers }, response) => {
  if (refused.has(prompt)) return answer(response);
  refused.add(prompt);
  sendJson(response, 500, {
    error: { message: `${headers.authorization} cannot ask: ${prompt.slice(-300)}` },
  });
});
beforeAll(() => farm.up({ engines: { mock: { kind: 'openai', url: mock.url, apiKeyEnv: 'PROVIDER_KEY' } } }));
afterAll(() => farm.destroy().finally(mock.close));

const withHiddenTest = (name, files = {}) =>
  task(name, {
    'task.yaml': 'checks: [{ name: tests, run: sh run.sh, report: { format: tap } }]',
    'hidden/run.sh': `. ./${hidden.file}.sh`,
    [`hidden/${hidden.file}.sh`]: `cmp -s answer.txt expected.txt && printf '1..1\\nok 1 - ${hidden.name}\\n' && exit
      printf '1..1\\nnot ok 1 - ${hidden.name}\\n  ---\\n  message: ${hidden.message} ${name}\\n  ...\\n'; exit 1`,
    ...files,
  });

test("no workflow's history holds a hidden test, a sealed task or a secret", async () => {
  const since = new Date().toISOString();
  farm.writeTask(
    `holdout/${hidden.sealedName}`,
    withHiddenTest(hidden.sealedName, { 'prompt.md': hidden.prompt }),
  );
  await farm.succeed('task', 'seal', 'holdout', '--name', 'winter');
  const agents = { a: { ...shell(`${ASK}; echo 1 >answer.txt`), env: { SECRET: hidden.agentSecret } } };
  const common = { agents, preflight: { agents: 'warn', tasks: 'warn' } };
  const variants = { shown: { feedbackTurns: 1, feedbackOutput: true } };
  const open = await farm.submit(experiment([withHiddenTest('open')], { ...common, variants }));
  const unsound = withHiddenTest('unsound', { 'solution/answer.txt': '41\n' });
  const sealed = await farm.submit(experiment([], { ...common, tasks: ['sealed:winter', unsound] }));
  const trials = [...(await farm.finish(open)), ...(await farm.finish(sealed))];
  await farm.succeed('regrade', open);

  // The content did pass through the farm.
  expect(trials[0].attempts.at(-1).checks[0].reason).toContain(hidden.name);
  expect(JSON.stringify(await farm.experiment(sealed, 'preflight { problems { message } }'))).toContain(
    hidden.name,
  );
  for (const mark of [hidden.prompt, hidden.message]) expect([...refused].join()).toContain(mark);

  const histories = await until('Temporal lists the regrade', async () => {
    const found = await readHistories(farm, `StartTime >= "${since}" OR WorkflowType = "lane"`);
    return found.some(({ type }) => type === 'regrade') && found;
  });
  const text = histories.map((history) => history.text).join();
  for (const seen of [
    'recordTaskCheck',
    'auditAndScore',
    'auditAndRescore',
    'ENGINE_FAULT',
    '[key] cannot ask',
    open,
  ])
    expect(text).toContain(seen);
  const { token, readOnlyToken, sealKey, postgresPassword, minioPassword } = farm.settings;
  const secrets = { ...hidden, token, readOnlyToken, sealKey, postgresPassword, minioPassword };
  expect(Object.keys(secrets).filter((name) => text.includes(secrets[name]))).toEqual([]);
});
