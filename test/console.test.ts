import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '#libs/host/system';
import { launchBrowser, newPage, signIn, until } from '#rig';
import { findBarriers } from './support/barriers.js';
import { outline } from './support/farm.js';
import { answer, event, sendJson, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE, task } from './support/specs.js';

const NASTY = '<img src=x onerror="document.title=1"><script>alert(1)</script>\u202e\x1b[2J';
const SECRET = 'only the hidden test knows';
const LONG_TURNS = 45;
const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 375, height: 740 };

const farm = new SharedFarm();
const mock = await startMockEngine(({ body }, response) => {
  const usage = {
    prompt_tokens: Math.round(JSON.stringify(body.messages).length / 4),
    completion_tokens: 20,
  };
  sendJson(response, 200, {
    choices: [{ message: { role: 'assistant', content: NASTY }, finish_reason: 'stop' }],
    usage,
  });
});
const tested = (name, tag) =>
  task(name, {
    'task.yaml': `{ tags: [${tag}], checks: [{ name: unit, run: node --test-reporter=tap a.test.js, report: { format: tap } }] }`,
    'hidden/a.test.js': `require('node:test').test('a secret name', () => require('assert').ok(require('fs').readFileSync('answer.txt') == 42, '${SECRET}'));`,
  });
const TALK = `node -e '(async () => { const messages = [];
  for (let turn = 1; turn <= ${LONG_TURNS}; turn++) {
    messages.push({ role: "user", content: "question " + turn + "." });
    const reply = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: JSON.stringify({ model: process.env.TRIALFARM_MODEL, messages }) });
    messages.push((await reply.json()).choices[0].message);
  } })()'`;
const STREAM = `curl -sN "$OPENAI_BASE_URL/chat/completions" -d '{"model":"mock-model","stream":true,"messages":[{"role":"user","content":"go"}]}'`;

let browser, tour, real, study, imported;
beforeAll(async () => {
  await farm.up({ engines: { mock: { kind: 'openai', url: mock.url }, scripted: { kind: 'scripted' } } });
  browser = await launchBrowser();
  tour = await visit('/experiments');
  await see(tour, 'There is no experiment yet.');
  await tour.goto('about:blank');

  const models = Object.fromEntries(
    ['good', 'flawed'].map((id) => [id, { engine: 'scripted', id, context: 65536 }]),
  );
  const decisions = [
    { name: 'good-wins', baseline: { model: 'flawed' }, candidate: { model: 'good' }, minUplift: 0.1 },
  ];
  const tasks = [join(packageRoot, 'examples/tasks/trace-runtime-error')];
  const spec = {
    name: 'real',
    tasks,
    models,
    agents: { opencode: { kind: 'opencode' } },
    decisions,
    preflight: { agents: 'skip', tasks: 'skip' },
  };
  farm.write({ 'real.yaml': JSON.stringify(spec) });
  real = JSON.parse(await farm.succeed('submit', 'real.yaml', '--json')).id;
  const agents = {
    right: { ...shell(`${ASK} && ${SOLVE}`), labels: { talks: 'little' } },
    wrong: { ...shell(`${TALK}; echo '${NASTY}' >answer.txt`), labels: { talks: 'much' } },
  };
  study = await farm.submit(
    experiment([tested('one', 'odd'), tested('two', 'even')], {
      name: 'study',
      agents,
      limits: { turns: 100 },
    }),
  );
  const content = [
    'model,task,accepted',
    `"${NASTY.replaceAll('"', '""').replace(/[^ -~]/g, '')}",50%25,1`,
    '..,50%25,0',
  ].join('\n');
  imported = (
    await farm.client.mutation({ importResults: { __args: { file: 'runs.csv', content }, id: true } })
  ).importResults.id;
  await farm.finish(real);
  expect((await farm.finish(study)).map(outline).sort()).toEqual([
    ...Array(2).fill('ACCEPTED: EXITED PASS'),
    ...Array(2).fill(expect.stringMatching(/^REJECTED: EXITED FAIL/)),
  ]);
});
afterAll(() => Promise.all([browser?.close(), farm.destroy().finally(mock.close)]));

/** A signed-in page. Its `faults` are script errors, breaches of the policy, and requests to other origins. */
async function visit(path, { token } = {}) {
  const page = Object.assign(await newPage(browser), { faults: [] });
  const { api } = farm.addresses;
  page.on('pageerror', ({ message }) => page.faults.push(message));
  page.on('console', (line) => line.type() === 'error' && page.faults.push(line.text()));
  page.on('request', (request) => request.url().startsWith(api) || page.faults.push(request.url()));
  await signIn(page, farm, path, token);
  return page;
}

async function open(path, options) {
  const page = await visit(path, options);
  onTestFinished(() => page.context().close());
  return page;
}

const go = (page, path) => page.goto(`${farm.addresses.api}/console${path}`);
const see = (page, text) => page.locator('main').getByText(text).filter({ visible: true }).first().waitFor();
const link = (page, name) => page.locator('main').getByRole('link', { name }).first();
const button = (page, name) => page.getByRole('button', { name, exact: true }).last();
const flawed = () => `${real}/flawed/opencode/default/trace-runtime-error/1`;
const wrong = () => `${study}/m/wrong/default/one/1`;

test('from a red cell, the failed assertion and the turn that caused it are three clicks away', async () => {
  const page = await open(`/experiments/${real}`);
  await page.locator('a.cell.rate0').click();
  await link(page, 'trace-runtime-error').click();
  await page.locator('.failed-test pre').first().waitFor();
  expect(await page.locator('.failed-test').first().innerText()).toMatch(
    /failed in the check hidden.*Expected/s,
  );
  await page.locator('li', { hasText: 'last wrote src/main.js' }).getByRole('link').click();
  expect(await page.locator('.target').innerText()).toMatch(/tokens in.*edit.*city\?\.toUpperCase.*Result/s);
  await page.evaluate('scrollTo(0, 0)');
  await page.locator('li', { hasText: 'last wrote src/main.js' }).getByRole('link').click();
  await page.locator('.target:focus').waitFor();

  await page.reload();
  await page.locator('.target').waitFor();
  await link(page, 'Changes').click();
  expect(await page.locator('.diff .added').innerText()).toContain('city?.toUpperCase');
  await page.locator('.findings li', { hasText: 'EDITS_NOT_RUN' }).getByRole('link').click();
  expect(await page.locator('.target').innerText()).toContain('EDITS_NOT_RUN');

  const [workflow] = await Promise.all([page.context().waitForEvent('page'), link(page, 'Workflow').click()]);
  await workflow.getByText(flawed()).first().waitFor();
  expect(page.faults).toEqual([]);
});

const VIEWS = [
  ['the farm', () => '/', 'The queue is empty.'],
  ['the experiments', () => '/experiments?search=real', /1 accepted/],
  ['results', () => `/experiments/${real}`, 'Not a measure of all quality.'],
  ['a chosen matrix', () => `/experiments/${study}?rows=tag&columns=talks&measure=core`, 'even'],
  ['trials', () => `/experiments/${real}/trials`, 'Failed a core check'],
  ['causes', () => `/experiments/${real}/why`, /Expected/],
  ['two arms', () => `/experiments/${study}/compare`, 'Side by side'],
  ['time', () => `/experiments/${real}/time`, 'flawed on main'],
  ['details', () => `/experiments/${real}/details`, 'The frozen spec'],
  ['a conversation', () => `/trials/${flawed()}`, 'It no longer crashes.'],
  ['changes', () => `/trials/${flawed()}?tab=changes`, 'Last written in'],
  ['tests', () => `/trials/${flawed()}?tab=tests`, 'Every test of the check hidden'],
  ['an artifact', () => `/trials/${flawed()}?tab=artifacts&artifact=diff.patch`, /diff --git/],
  ['an attempt', () => `/trials/${flawed()}?tab=details`, 'Tool calls'],
  ['two trials', () => `/side-by-side?left=${flawed()}`, /The parser now drops it/],
  ['a search', () => '/search?pattern=typeerror&kind=RESULT', /tool result of bash/],
  ['the leaderboard', () => '/leaderboard', /Imported results/],
  ['the tasks', () => '/tasks', 'trace-runtime-error'],
  ['the speeds', () => '/speeds', 'No speed has been measured.'],
  ['a missing experiment', () => '/experiments/none', 'There is no experiment "none".'],
  ['a missing trial', () => `/trials/${real}/none`, /There is no trial/],
  ['a bad factor', () => `/experiments/${real}?rows=modl`, /the nearest is "model"/],
  ['a bad pattern', () => '/search?pattern=(&regex=yes', /pattern/],
  ['a bad address', () => '/nowhere', 'The console has no such page.'],
];

test.each(VIEWS)(
  '%s: it opens by its address, has no barrier in light or dark, and fits a phone',
  async (_, pathOf, text) => {
    await tour.emulateMedia({ colorScheme: 'light' });
    await tour.setViewportSize(DESKTOP);
    await go(tour, pathOf());
    await see(tour, text);
    await tour.getByText('Loading…').first().waitFor({ state: 'detached' });
    expect(await findBarriers(tour)).toEqual([]);
    await tour.emulateMedia({ colorScheme: 'dark' });
    await tour.setViewportSize(PHONE);
    expect(await findBarriers(tour)).toEqual([]);
    expect(await tour.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(PHONE.width);
    expect(tour.faults.splice(0)).toEqual([]);
  },
);

test('the check for barriers finds a planted one', async () => {
  await tour.evaluate(`document.querySelector('main').append(document.createElement('button'))`);
  expect(await findBarriers(tour)).toContainEqual(expect.stringMatching(/^button-name/));
});

test('each cell leads to just its trials, whatever its factors', async () => {
  const page = await open(`/experiments/${study}`);
  for (const [rows, columns, trials] of [
    ['tag', 'talks', 1],
    ['node', 'task', 2],
    ['hardware', 'model', 4],
  ]) {
    await go(page, `/experiments/${study}`);
    await page.getByLabel(/^Rows/).first().selectOption(rows);
    await page
      .getByLabel(/^Columns/)
      .first()
      .selectOption(columns);
    await page.getByRole('columnheader', { name: rows, exact: true }).waitFor();
    await page
      .getByRole('columnheader', { name: new RegExp(`^${columns}`) })
      .first()
      .waitFor();
    const cell = page.locator('a.cell').last();
    const [, accepted, scored] = /(\d+)\/(\d+)/.exec(await cell.innerText());
    await cell.click();
    await page.locator('.listing').waitFor();
    const statuses = await page.locator('.listing .badge').allInnerTexts();
    expect([statuses.length, statuses.filter((status) => status === 'Accepted').length]).toEqual([
      trials,
      Number(accepted),
    ]);
    expect(Number(scored)).toBe(trials);
  }
  await go(page, `/experiments/${real}`);
  await link(page, /1 valid pair/).click();
  await link(page, 'Side by side').click();
  await see(page, 'It no longer crashes.');
  await see(page, /The parser now drops it/);
});

test('a long conversation comes a page at a time, and a match leads to its turn', async () => {
  const page = await open(`/search?pattern=question+43.&experiment=${study}`);
  await page.locator('a.match').first().click();
  expect(await page.locator('.target').innerText()).toMatch(/question 43\..*Turn 43/s);
  expect(await page.locator('.turn').count()).toBe(LONG_TURNS - 40);
  await link(page, 'First').click();
  await see(page, 'question 1.');
  await until('the last turn has come', async () => {
    await page.keyboard.press('End');
    return (await page.locator('.turn').count()) === LONG_TURNS;
  });
});

test('what models and users wrote stays text, and the policy would stop it if it did not', async () => {
  const page = await open(`/trials/${wrong()}`);
  const spelt = `${NASTY.slice(0, -5)}\\u202e\\u001b[2J`;
  expect(await page.locator('.reply').first().innerText()).toBe(spelt);
  await link(page, 'Changes').click();
  expect(await page.locator('.diff .added').innerText()).toBe(`+${spelt}`);
  for (const index of [0, 1]) {
    await go(page, `/experiments/${imported}`);
    await page.locator('a.cell').nth(index).click();
    await link(page, '50%25').click();
    await see(page, 'No attempt of this trial ran on this farm.');
    await page.reload();
    await see(page, index === 0 ? /^<img src=x/ : /^\.\. \//);
  }
  expect([page.faults, await page.locator('main img, main script').count()]).toEqual([[], 0]);
  await expect(page.evaluate(`document.body.innerHTML = ${JSON.stringify(NASTY)}`)).rejects.toThrow(
    /TrustedHTML/,
  );
  await expect(page.evaluate(`fetch('${mock.url}/models')`)).rejects.toThrow();
  expect(page.faults.join()).toContain('connect-src');
});

test('a read-only token sees no control, and no hidden test', async () => {
  const token = (await farm.succeed('token', 'create', 'guest', '--read-only')).trim();
  const [guest, owner] = [await open('/', { token }), await open('/')];
  const paths = [
    ['/', 'Queue'],
    [`/experiments/${study}/why`, 'Failed a core check'],
    [`/trials/${wrong()}?tab=tests`, 'Tests passed'],
  ];
  for (const [path, text] of paths) {
    for (const page of [guest, owner]) await go(page, path).then(() => see(page, text));
    const shown = await guest.locator('main').innerText();
    expect(shown).not.toMatch(/secret|hidden test knows|Drain|Rerun|Void|Workflow/);
    await see(owner, path === '/' ? 'Drain' : SECRET);
  }
  await farm.succeed('token', 'revoke', 'guest');
  await guest.getByText('This browser is no longer signed in.').waitFor();
});

test('a password opens the console too, and signing out ends a sign-in', async () => {
  const context = await browser.newContext({
    httpCredentials: { username: '', password: farm.settings.token },
  });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  await page.goto(`${(await farm.status()).consoleUrl}experiments`, { waitUntil: 'commit' });
  await link(page, 'study').waitFor();
  await button(page, 'Sign out').click();
  await see(page, 'This browser is no longer signed in.');
});

test('an experiment fills in live, is steered, and goes on after the API restarts', async () => {
  const streams = [];
  mock.handle = (_call, response) =>
    streams.push(response.writeHead(200, { 'content-type': 'text/event-stream' }));
  const say = (content, finish = null) =>
    streams.at(-1).write(event({ choices: [{ delta: { content }, finish_reason: finish }] }));
  const page = await open('/');
  await button(page, 'Drain').click();
  await see(page, 'Drained');
  const id = await farm.submit(
    experiment(['a', 'b', 'c'], { name: 'live', agents: { a: shell(`${STREAM} && ${SOLVE}`) } }),
  );
  await see(page, '0 of 3 trials');
  await page.locator('.node').getByRole('button', { name: 'Resume' }).click();
  await page.locator('.running a').click();

  const results = await open(`/experiments/${id}`);
  await until('the agent has asked', () => streams.length === 1);
  say('The first words');
  await see(page, 'The first words');
  say(' and the last.', 'stop');
  await see(page, 'The first words and the last.');
  await button(results, 'Pause').click();
  await see(results, 'Paused');

  await farm.kill('api');
  await see(results, /The farm does not answer/);
  await results.getByText(/The farm does not answer/).waitFor({ state: 'detached' });
  streams[0].end('data: [DONE]\n\n');
  await results.locator('a.cell', { hasText: '1/1' }).waitFor();
  await page.locator('h1').getByText('Accepted').waitFor();
  await see(page, 'The first words and the last.');

  await button(results, 'Resume').click();
  await until('the next agent has asked', () => streams.length === 2);
  await button(results, 'Cancel').click();
  await button(results, 'Cancel the experiment').click();
  await results.locator('a.cell', { hasText: '2 skipped' }).waitFor();
  expect((await farm.experiment(id)).state).toBe('CANCELLED');
});

test('trials are voided and run again by keyboard alone, and the first result stays readable', async () => {
  mock.handle = (_call, response) => answer(response);
  const page = await open(`/experiments/${study}/trials?where.agent=right`);
  const tabTo = async (locator) => {
    await locator.waitFor();
    for (let presses = 0; !(await locator.evaluate((element) => element.matches(':focus'))); presses++) {
      expect(presses).toBeLessThan(60);
      await page.keyboard.press('Tab');
    }
  };
  const amend = async (name, reason) => {
    await tabTo(button(page, name));
    await page.keyboard.press('Enter');
    await tabTo(page.getByLabel(/^Reason/));
    expect(await findBarriers(page)).toEqual([]);
    await page.keyboard.type(`${reason}\n`);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  };
  await tabTo(page.getByRole('checkbox').first());
  await page.keyboard.press('Space');
  await amend('Void', 'a bad task');
  await page.locator('.listing .badge', { hasText: 'Invalid' }).waitFor();

  await tabTo(page.locator('.listing a').last());
  await page.keyboard.press('Enter');
  await amend('Rerun', 'to be sure');
  await until('the rerun has ended', async () => (await farm.experiment(study, 'revision')).revision === 3);
  await go(page, `/experiments/${study}/details`);
  await see(page, 'a bad task');
  await see(page, 'to be sure');
  await page.getByLabel('Revision').selectOption('1');
  await link(page, 'Results').click();
  await see(page, 'This is revision 1.');
  await page.locator('a.cell', { hasText: '2/2' }).waitFor();
  expect(page.faults).toEqual([]);
});
