import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildImportedSpec, readResults } from '#libs/reports/import';
import {
  buildTaskFiles,
  readHarborJob,
  readHarborTrial,
  readInstanceReport,
  readInstances,
  readSummary,
  readTerminalBench,
  rowsOf,
} from '#libs/reports/interop';
import { damagedTexts, damagedValues, fuzzOptions } from '../../../../test/support/fuzz.js';

const MAX_INT32 = 2 ** 31 - 1;

/** The reader must take the sound input. It may refuse a damaged one, but only by naming a cause. */
async function fuzz(sound, damaged, read) {
  await read(sound);
  const property = fc.asyncProperty(damaged, async (input) => {
    try {
      await read(input);
    } catch (error) {
      if (error.name !== 'InputError') throw error;
    }
  });
  await fc.assert(property, fuzzOptions(400));
}

/** What is read must also fit the ledger's columns. */
function importRows(text) {
  const rows = readResults(text, 'runs.csv');
  expect(buildImportedSpec(rows, 'runs.csv').tasks.length).toBeGreaterThan(0);
  for (const row of rows) {
    expect(JSON.stringify([row.task, row.model, row.agent, row.variant, row.tags])).not.toMatch(
      /(?<!\\)\\u(0000|d[89a-f])/,
    );
    expect(Number.isInteger(row.repetition) && row.repetition >= 0 && row.repetition <= MAX_INT32).toBe(true);
    for (const amount of [row.wallMs, row.humanMinutes])
      expect(amount === null || (amount >= 0 && Number.isFinite(amount)), `${amount}`).toBe(true);
  }
}

const ROWS = [
  {
    task: 'sum',
    model: 'org/qwén',
    agent: 'a',
    variant: 'v',
    repetition: 1,
    accepted: true,
    seconds: 157.8,
    tags: ['easy'],
    promptTokens: 10,
  },
  {
    task: 'sum',
    model: 'gemma',
    agent: 'a',
    variant: 'v',
    repetition: 2,
    accepted: false,
    seconds: 12,
    humanMinutes: 5,
    falseCompletion: true,
  },
];
const toLines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');

test('CSV and JSON Lines with damaged text', () => {
  const csv =
    'task,model,repetition,accepted,seconds,tags\nsum,"org/qwén",1,true,157.836,"a,b"\nsort,gemma,2,no,"1,202.5",\n';
  const texts = [csv, csv.replaceAll(',', ';'), toLines(ROWS)];
  return fuzz(
    csv,
    damagedTexts(texts, [',', ';', '\t', '""', '\ufeff', '{', '}', '.', '\\u0000', '\\ud800']),
    importRows,
  );
});

test('JSON Lines whose fields have any type', () =>
  fuzz(ROWS, damagedValues(ROWS), (rows) => importRows(toLines(rows))));

test("a Harbor job's files", () => {
  const agent = { name: 'pi', model_name: 'local/m', kwargs: { steps: 3 }, env: { MODE: 'a' } };
  const config = { task: { path: 'tasks/t' }, agent, timeout_multiplier: 2 };
  const job = {
    result: { n_total_trials: 3 },
    lock: { trials: [config, { ...config, task: { name: 'lost' } }] },
    config: { n_attempts: 2, agents: [agent], tasks: [{ path: 'tasks/t' }] },
    begun: { task: { name: 'lost' }, agent },
    trial: {
      task_name: 't',
      config,
      agent_info: { name: 'pi', version: '1.0', model_info: { name: 'm', provider: 'local' } },
      agent_result: { n_input_tokens: 10, n_output_tokens: 2 },
      verifier_result: { rewards: { reward: 1 } },
      exception_info: { exception_type: 'AgentTimeoutError' },
      agent_execution: { started_at: '2026-01-01T10:00:00', finished_at: '2026-01-01T10:01:00Z' },
      trialfarm: { variant: 'default', repetition: 1, tags: ['a'] },
    },
  };
  const plain = JSON.parse(JSON.stringify(job));
  return fuzz(job, damagedValues(plain), ({ trial, begun, ...files }) => {
    const finished = [readHarborTrial(trial, 'result.json')];
    for (const lock of [files.lock, null])
      importRows(
        rowsOf(
          readHarborJob({
            ...files,
            lock,
            name: 'job',
            finished,
            begun: [{ folder: 'lost__x', config: begun }],
          }),
        ),
      );
  });
});

test("a Terminal-Bench run's files", () => {
  const trial = {
    task_id: 't',
    is_resolved: true,
    failure_mode: 'unset',
    agent_started_at: '2026-01-01T10:00:00',
    agent_ended_at: '2026-01-01T10:01:00',
  };
  const run = {
    results: { results: [trial] },
    metadata: {
      agent_name: 'a',
      model_name: 'm',
      agent_kwargs: { steps: 3 },
      task_ids: ['t', 'lost'],
      n_attempts: 2,
    },
  };
  const rest = { name: 'run', file: 'run/results.json', fallback: { agent: 'a', model: 'm' } };
  return fuzz(run, damagedValues(run), (files) =>
    importRows(rowsOf(readTerminalBench({ ...files, ...rest }))),
  );
});

test("SWE-bench's instances and reports", () => {
  const files = {
    instance: {
      instance_id: 'a__b-1',
      repo: 'a/b',
      base_commit: 'f'.repeat(40),
      problem_statement: 'Wrong.',
      patch: 'diff',
      image: 'i',
    },
    summary: {
      resolved_ids: ['a'],
      unresolved_ids: ['b'],
      error_ids: ['c'],
      failure_reasons: { c: 'No image.' },
    },
    report: { a: { resolved: true } },
  };
  return fuzz(files, damagedValues(files), async ({ instance, summary, report }) => {
    for (const one of await readInstances(JSON.stringify([instance]), 'f'))
      expect(buildTaskFiles(one, 'clone')['task.yaml']).toContain('swe-bench');
    for (const { instance: id, outcome } of [
      ...readSummary(summary, 'set', 'f'),
      ...readInstanceReport(report, 'set', 'f'),
    ])
      expect([typeof id, outcome]).toEqual([
        'string',
        expect.stringMatching(/^(RESOLVED|UNRESOLVED|ERROR)$/),
      ]);
  });
});

test('a long run of carriage returns costs no more than its length', () => {
  expect(() => readResults(`task,accepted\na,1${'\r'.repeat(2e6)}`, 'f')).toThrow(/has over \d+ lines/);
});
