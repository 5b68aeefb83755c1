import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { plainCredit } from '#libs/core/protocol';
import { MAX_IMPORT_BYTES, readResults } from '#libs/reports/import';
import {
  readFailedTests,
  renderCsv,
  renderJsonLines,
  renderMarkdown,
  renderReport,
} from '#libs/reports/report';
import { decideAll, listIntervals, summarise } from '#libs/analysis/stats';
import { messageOf } from '#libs/analysis/wire';
import { MODEL, resultsOf, rule, times, trials } from '../../../analysis/test/stats/support.js';

const NASTY = '</pre><script>alert(1)</script><img src=x onerror="alert(1)">\x1b[31m\u202e';

function studyOf(rows, keys = {}) {
  const results = resultsOf(rows, keys);
  const decisions = decideAll(results).map((decision) => ({
    ...decision,
    summary: summarise(decision),
    intervals: listIntervals(decision),
    registered: true,
    ranOn: 'DEVELOPMENT',
  }));
  return {
    ...results,
    id: 'x',
    name: 'x',
    state: 'COMPLETED',
    revision: 1,
    registeredRevision: 1,
    specHash: 'h',
    createdAt: new Date(0),
    importedFrom: null,
    decisions,
  };
}

async function reportOf(study, details = [], evidence = null) {
  let html = '';
  for await (const piece of renderReport(study, details, async () => evidence)) html += piece;
  return html;
}

const sectionOf = (html, id) => new RegExp(`id="${id}">(.*?)</(section|article)>`, 's').exec(html)[1];
const textOf = (html, id) =>
  sectionOf(html, id)
    .replace(/<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ');

const diffOf = (path, lines) => `diff --git a/${path} b/${path}\n@@ -1 +1 @@\n${lines}\n`;

function turn(number, messages, promptTokens, reply = {}) {
  const usage = { promptTokens, completionTokens: 1 };
  const startedAt = new Date(number * 1000).toISOString();
  return {
    number,
    startedAt,
    durationMs: 5,
    whole: true,
    error: null,
    usage,
    system: 'Be brief.',
    tools: [{ name: 'bash' }],
    messages,
    reply: messageOf('assistant', reply),
  };
}

function detailOf(row, more = {}) {
  const attempt = {
    scored: true,
    node: 'n',
    hardware: 'h',
    ending: 'EXITED',
    exitCode: 0,
    checks: [],
    findings: [],
    ignoredFiles: [],
    rounds: [],
    artifacts: [{}],
    measurements: null,
  };
  return { ...row, attempts: [{ ...attempt, ...more }] };
}

test('a report opens with its decisions, lists invalid pairs, and shows errors beside each rate', async () => {
  const rows = [...trials('a', 'RR RR AR'), ...trials('b', 'AA AE AA')];
  const html = await reportOf(studyOf(rows, { decisions: [rule({ minUplift: 0.1, minTasks: 3 })] }));
  expect(/<section id="(\w+)"/.exec(html)[1]).toBe('decisions');
  expect(textOf(html, 'decisions')).toMatch(
    /✓ Met for tasks like these b succeeded in 100%.* 5 valid pairs, 1 invalid.* t01, repetition 2: the candidate is ERRORED/,
  );
  for (const id of ['matrix', 'intervals', 'tasks', 'costs'])
    expect(textOf(html, id)).toMatch(/(5\/5|1\/1)[^/]* 1 errored/);
  expect(textOf(html, 'limits')).toMatch(/ 1 of 12 are invalid or errored/);
  const ids = [...html.matchAll(/ id="([^"]+)"/g)].map(([, id]) => `#${id}`);
  expect(ids).toEqual(
    expect.arrayContaining([...html.matchAll(/<a [^>]*href="([^"]+)"/g)].map(([, link]) => link)),
  );
});

test('arms have no rank inside a tier, and tied arms show where they differ', async () => {
  const rows = [
    ...trials('c', 'RRR RRR RRR RRR'),
    ...trials('a', 'AAA AAA ARR ARR'),
    ...trials('b', 'ARR AAR AAA AAA'),
  ];
  const html = await reportOf(
    studyOf(rows, {
      models: { c: MODEL, a: MODEL, b: MODEL },
      tiers: [
        { name: 'low', atLeast: 0 },
        { name: 'high', atLeast: 0.5 },
      ],
      task: (index) => ({ tags: [index < 2 ? 'ordinary' : 'strange'], humanMinutes: 2 ** index }),
    }),
  );
  expect(textOf(html, 'intervals')).toMatch(/high a 8\/12 .* b 9\/12 .* low c 0\/12/);
  expect(textOf(html, 'ties')).toContain('By tag ordinary strange a 6/6 2/6 b 3/6 6/6');
  expect(textOf(html, 'horizon')).toMatch(/ a [\d.]+ min .* b no fit/);
});

test("a trial's page has each message once, its commands, and its compactions", async () => {
  const rows = trials('a', 'A');
  const calls = [{ id: '1', name: 'bash', arguments: '{"command":"make test"}' }];
  const history = [
    messageOf('user', { text: 'Mend it.' }),
    messageOf('assistant', { calls }),
    messageOf('tool', { callId: '1', text: 'Exit code: 2' }),
  ];
  const turns = [
    turn(1, history.slice(0, 1), 100, { calls }),
    turn(2, history, 900),
    turn(3, [messageOf('user', { text: 'A summary.' })], 200, { text: 'Done.' }),
  ];
  const html = await reportOf(studyOf(rows), [detailOf(rows[0])], {
    turns,
    diff: diffOf('a.txt', '-old\n+new'),
    stderr: '',
  });
  const text = textOf(html, 'trial-1');
  expect(text).toMatch(
    /with 1 compaction dashed.* 1 make test 2 Diff a.txt .* -old \+new .* Mend it\..* Exit code: 2 .* compacted its conversation here.* A summary\..* Done\./,
  );
  expect([text.split('Mend it.').length, text.split('Be brief.').length]).toEqual([2, 2]);
});

test('the report gives the reasons of each failed trial, the deciding one first, and those of unscored trials at its top', async () => {
  const stop = 'Preflight stopped it. The server answered 400: tools are not supported.';
  const failed = { name: 'hidden', tier: 'core', passed: false, reason: '1 test failed: adds' };
  const finding = (code, severity) => ({ code, severity, message: `Of ${code}.` });
  const attempts = [
    {
      checks: [failed, { ...failed, name: 'style', tier: 'info' }],
      findings: [finding('OUTPUT_CUT', 'NOTE')],
    },
    { ending: 'WALL_LIMIT', cause: 'It ran for 20 min.', checks: [failed] },
    { checks: [failed], findings: [finding('PROTECTED_FILE_EDITED', 'TAINT')] },
    { checks: [failed], findings: [finding('SETUP_FAULT', 'INVALID')] },
    { findings: [finding('COMPACTED', 'NOTE')] },
  ];
  const ran = trials('a', 'R R R I A', (_, task) => ({ findings: [], ...attempts[task] }));
  const stopped = trials('b', 'E E');
  const study = studyOf([...ran, ...stopped]);
  const html = await reportOf(
    study,
    [
      ...ran.map((row, task) => detailOf(row, attempts[task])),
      ...stopped.map((row) => ({ ...row, statusReason: stop, attempts: [] })),
    ],
    'No transcripts.',
  );
  expect(
    textOf(html, 'failures')
      .replace(/ ;/g, ';')
      .split(/ [○✗] /)
      .slice(1),
  ).toEqual([
    `Errored , 2 trials: b on t00; b on t01 ${stop}`,
    'Invalid : a on t03 SETUP_FAULT: Of SETUP_FAULT.',
    'Failed a core check : a on t00 Check hidden: 1 test failed: adds OUTPUT_CUT: Of OUTPUT_CUT.',
    'Wall limit : a on t01 Wall limit: It ran for 20 min. Check hidden: 1 test failed: adds',
    expect.stringMatching(/^Tainted : a on t02 PROTECTED_FILE_EDITED: .* Check hidden: 1 test failed: adds/),
  ]);
  expect(html.slice(0, html.indexOf('<section'))).toMatch(
    /3 of 7 trials could not be scored.*tools are not supported/s,
  );
  expect(textOf(html, 'trial-6')).toContain(stop);
  expect(renderMarkdown(study)).toContain(
    '| a | Accepted: 1; Failed a core check: 1; Invalid: 1; Tainted: 1; Wall limit: 1 |',
  );
});

test('a pass that no guard has proved is marked on its check, and among the limits', async () => {
  const core = (name, guard) => ({ name, tier: 'core', passed: true, reason: null, guard });
  const checks = [[core('script', 'UNGUARDED')], [core('tests', 'GUARDED'), core('grep', 'RUNS_NO_CODE')]];
  const rows = trials('a', 'A A', (_, task) => ({ checks: checks[task] }));
  const details = rows.map((row) => detailOf(row, { checks: row.checks }));
  const html = await reportOf(studyOf(rows), details, 'No transcripts.');
  expect(textOf(html, 'trial-1')).toContain('script core – ✓ passed (unguarded)');
  expect(textOf(html, 'trial-2')).not.toContain('unguarded');
  expect(textOf(html, 'limits')).toMatch(/Not proof against cheating. 1 of the accepted .* Tasks: t00\./);
});

test('tables and charts give the padded interval, and say what it speaks of', async () => {
  const study = studyOf(trials('a', 'A A A A A A'));
  expect(textOf(await reportOf(study), 'intervals')).toMatch(/6\/6 \(54.1% to 100%\).* for tasks like these/);
  expect(renderMarkdown(study)).toMatch(/54.1% to 100%.* for tasks like these/s);
  expect(renderMarkdown(studyOf(trials('a', 'AAAAAA')))).toMatch(/61% to 100%.* for this task only/s);
});

test('HTML and terminal escapes show as text, wherever they come from', async () => {
  const rows = trials(NASTY, 'A R', ({ task }) => ({ task: task + NASTY, hardware: NASTY }));
  const said = { text: NASTY, reasoning: NASTY, calls: [{ id: '', name: NASTY, arguments: NASTY }] };
  const attempt = {
    cause: NASTY,
    checks: [{ name: NASTY, tier: 'core', passed: false, reason: NASTY }],
    findings: [{ code: 'RISKY_COMMAND', severity: 'NOTE', message: NASTY, evidence: NASTY }],
  };
  const study = { ...studyOf(rows, { task: () => ({ tags: [NASTY] }) }), name: NASTY };
  study.spec.models = { [NASTY]: study.spec.models.a };
  const evidence = {
    turns: [turn(1, [messageOf('user', { text: NASTY })], 1, said)],
    diff: diffOf(NASTY, `+${NASTY}`),
    stderr: NASTY,
  };
  const html = await reportOf(study, [detailOf(rows[0], attempt)], evidence);
  for (const output of [html, renderMarkdown(study), renderCsv(study)])
    expect([output.includes('\x1b'), output.includes('\u202e')]).toEqual([false, false]);
  expect(html).not.toMatch(/<script|<img|onerror="/);
  expect(html).toContain('&lt;img src=x onerror=&quot;alert(1)&quot;>\\u001b[31m\\u202e');
  expect(renderMarkdown(study)).not.toMatch(/(?<!\\)[<[]/);
});

test("a sealed trial's evidence is not read", async () => {
  const rows = trials('a', 'A');
  const html = await reportOf(studyOf(rows), [{ ...detailOf(rows[0]), withheld: true }], {
    turns: [],
    diff: 'secret',
    stderr: '',
  });
  expect([html.includes('secret'), textOf(html, 'trial-1')]).toEqual([
    false,
    expect.stringContaining('withheld'),
  ]);
});

test('a CSV holds no formula, and both it and JSON Lines import as they were', () => {
  const names = ['=1+1', '@SUM(A1)', '-2', 'a;=1', 'say "b", c'];
  const study = studyOf(
    trials('a', 'A R E A R', (_, index) => ({ task: names[index] })),
    { task: () => ({ tags: ['x', 'y'] }) },
  );
  expect(
    parse(renderCsv(study), { bom: true })
      .flat()
      .filter((cell) => /^[=+\-@]/.test(cell)),
  ).toEqual([]);
  expect(renderCsv(study)).toContain('"a;=1"');
  for (const text of [renderCsv(study), renderJsonLines(study)]) {
    expect(readResults(text, 'f')).toMatchObject(
      names.map((task, index) => ({
        task,
        accepted: [true, false, null, true, false][index],
        wallMs: 60_000,
        tags: ['x', 'y'],
      })),
    );
  }
});

const failure = { name: `t ${NASTY}`, outcome: 'failed', message: `=1+1 "a", b;\n${NASTY}` };
const testedRows = trials('a', 'A R', (row) =>
  row.status === 'ACCEPTED'
    ? { attemptId: 'x', tests: { passed: 22, total: 22 }, testCredit: plainCredit(1) }
    : { attemptId: 'y', tests: { passed: 21, total: 22 }, testCredit: plainCredit(2 / 3, ['UNGUARDED']) },
);
const testedDetail = (row, failures = [failure]) =>
  detailOf(row, {
    tests: row.tests,
    testCredit: row.testCredit,
    checks: [{ name: 'hidden', tier: 'core', passed: false, tests: { ...row.tests, failures, omitted: 2 } }],
  });

test('the report shows counts, failures as text, and the credit with its warnings, or says that it was not measured', async () => {
  const html = await reportOf(studyOf(testedRows), [testedDetail(testedRows[1])], 'None.');
  expect(textOf(html, 'credit')).toMatch(/83\.3% .* 1\/2 .*no failure could be planted/);
  expect(textOf(html, 'trial-1')).toMatch(
    /21 of 22 Partial credit 66\.7% \(unguarded\).*Failed tests.*alert\(1\).*2 failures/,
  );
  expect(html).not.toMatch(/<script|<img/);
  expect(renderMarkdown(studyOf(testedRows))).toMatch(/## Partial credit.*83\.3%.*CREDIT_UNGUARDED/s);
  const mixed = await reportOf(studyOf([...testedRows, ...trials('b', 'A')]));
  expect(textOf(mixed, 'credit')).toContain('not measured for 1 scored trial');
});

test.each([renderCsv, renderJsonLines])(
  'an export lists the failures, and its counts and credit import again (%#)',
  async (render) => {
    const study = studyOf(testedRows);
    const text = render(
      study,
      await readFailedTests(study, render, async () => [testedDetail(testedRows[1])]),
    );
    const record =
      render === renderCsv ? parse(text, { bom: true, columns: true })[1] : JSON.parse(text.split('\n')[1]);
    const listed = render === renderCsv ? JSON.parse(record.failedTests) : record.failedTests;
    expect([listed, Number(record.failedTestsOmitted)]).toEqual([[{ check: 'hidden', ...failure }], 2]);
    expect(readResults(text, 'f').map(({ details }) => details)).toMatchObject(
      testedRows.map(({ tests, testCredit }) => ({ tests, testCredit })),
    );
  },
);

test('failures never make an export too large to import', async () => {
  const rows = trials('a', times(600, 'R'), testedRows[1]).map((row, index) => ({
    ...row,
    id: `${index}`,
    task: `t${index}`,
  }));
  const failures = Array(50).fill({ ...failure, message: '"'.repeat(600) });
  const read = async (ids) => ids.map((id) => testedDetail(rows[id], failures));
  const study = studyOf(rows);
  const text = renderCsv(study, await readFailedTests(study, renderCsv, read));
  expect(Buffer.byteLength(JSON.stringify(text))).toBeLessThan(MAX_IMPORT_BYTES);
  expect(text).toContain('alert(1)');
});

test('an import refuses a credit or a count that cannot be', () => {
  const head = 'task,accepted,status,scripted,testsPassed,testsTotal,testCredit\n';
  expect(() => readResults(`${head}t,0,REJECTED,0,1,2,50`, 'f')).toThrow(
    /testCredit is "50"; expected a number from 0 to 1/,
  );
  expect(() => readResults(`${head}t,0,REJECTED,0,3,2,0.5`, 'f')).toThrow(/up to testsTotal/);
});

test('a report claims nothing about the ties of arms that stopped early', async () => {
  const stopped = (row) => ({ stopped: row.status === 'SKIPPED' });
  const html = await reportOf(studyOf([...trials('a', 'A R S', stopped), ...trials('b', 'A R S', stopped)]));
  expect(html).not.toContain('id="ties"');
  expect(textOf(html, 'matrix')).toContain('1 stopped');
});
