import { Client } from '@temporalio/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openConnection } from '#workflows/client';
import { until } from '#rig';
import { download, Farm } from '../support/farm.js';
import { startMockEngine } from '../support/mock-engine.js';
import { ASK, experiment, shell, SOLVE } from '../support/specs.js';

const PLANNED = 10_000;
/** The rest are cancelled. With SCALE_TRIALS=10000 all of them run. */
const RUN = Number(process.env.SCALE_TRIALS ?? 20);
const HISTORY_EVENTS = 150;
const LIMIT_MS = 120_000 + RUN * 2000;

const farm = new Farm({}, { historyEvents: HISTORY_EVENTS });
const mock = await startMockEngine();
beforeAll(() => farm.up({ slots: 2, engines: { mock: { kind: 'openai', url: mock.url } } }));
afterAll(() => farm.destroy().finally(mock.close));

test(
  'a matrix of 10,000 trials, one of which prints 10 MB, keeps few and short workflows',
  { timeout: LIMIT_MS + 60_000 },
  async () => {
    const { workflow } = new Client({ connection: openConnection(farm.temporal) });
    const tasks = ['loud', ...Array.from({ length: 99 }, (_, index) => `t${index}`)];
    const loud = `if grep -q loud $TRIALFARM_PROMPT_FILE; then head -c 10000000 /dev/zero | tr '\\0' x; fi`;
    const agents = { a: shell(`${ASK} >/dev/null && ${SOLVE}; ${loud}`) };
    const id = await farm.submit(experiment(tasks, { agents, repetitions: PLANNED / tasks.length }));

    let mostRunning = 0;
    await until(
      `${RUN} are done`,
      async () => {
        mostRunning = Math.max(mostRunning, (await workflow.count('ExecutionStatus = "Running"')).count);
        return (await farm.sql('SELECT count(*) FROM "Score"'))[0].count >= RUN;
      },
      LIMIT_MS,
    );
    await farm.succeed('cancel', id);
    const [first] = await farm.finish(id);
    const { counts } = await farm.experiment(id);
    expect(counts.accepted).toBeGreaterThanOrEqual(RUN);
    expect([counts.planned, counts.accepted + counts.skipped]).toEqual([PLANNED, PLANNED]);
    expect(await download(first.attempts[0], 'stdout.log')).toHaveLength(10_000_000);

    expect(mostRunning).toBeLessThan(20);
    const ended = [];
    for await (const run of workflow.list({ query: 'ExecutionStatus != "Running"' })) ended.push(run);
    expect(new Set(ended.map(({ status }) => status.name))).toEqual(
      new Set(['COMPLETED', 'CONTINUED_AS_NEW']),
    );
    expect(Math.max(...ended.map(({ historyLength }) => historyLength))).toBeLessThan(2 * HISTORY_EVENTS);
    expect(Math.max(...ended.map(({ historySize }) => historySize))).toBeLessThan(200_000);
  },
);
