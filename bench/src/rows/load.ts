import { availableParallelism } from 'node:os';
import { max } from 'd3-array';
import { exec, pause, usageUnder } from '#libs/host/system';
import type { LocalFarm } from '#rig';
import { counted, type Figure, msOf, quotients, repeated, type Row, summariseSamples } from '../figure.js';
import { readReport, restartFarm, settle, writeResults } from '../large-experiments.js';
import { measureSlotUse, NO_PREFLIGHT, runTrials, specOf, withFarm, withModel } from '../trials.js';
import { FARM_SERVICES, readPeakMegabytes } from '../usage.js';

const TASKS = 400;
const REPETITIONS = 10;
const SLOT_TRIALS = 24;
const TRIAL_SECONDS = 5;
const ASK_EVERY_MS = 100;
const REPEATS = 3;

async function importFile(farm: LocalFarm, file: string): Promise<string> {
  return (await farm.succeed('import', file)).trim();
}

/** Each asks in a loop of its own, so that a stall of any length is seen whole. */
async function timeQueries<Result>(
  queries: (() => Promise<unknown>)[],
  meanwhile: () => Promise<Result>,
): Promise<{ result: Result; queriesMs: number[] }> {
  const stop = new AbortController();
  const queriesMs: number[] = [];
  const asking = queries.map(async (ask) => {
    for (; !stop.signal.aborted; await pause(ASK_EVERY_MS)) queriesMs.push(await msOf(ask));
  });
  const [result] = await Promise.all([meanwhile().finally(() => stop.abort()), ...asking]);
  return { result, queriesMs };
}

/** The last core is for the node and the model, and the others are for the farm and this program. */
async function giveNodeOwnCore(farm: LocalFarm): Promise<() => Promise<void>> {
  const last = availableParallelism() - 1;
  const pin = async (cores: string, pids: number[]): Promise<void> => {
    // A connection's process may have ended since it was listed.
    await Promise.allSettled(pids.map((pid) => exec('taskset', ['-a', '-p', '-c', cores, String(pid)])));
  };
  const pinSelf = async (cores: string): Promise<void> =>
    void (await exec('taskset', ['-a', '-p', '-c', cores, String(process.pid)]));
  await pin(String(last), usageUnder([process.pid, farm.pidOf('node')]).pids);
  await pin(`0-${last - 1}`, usageUnder(FARM_SERVICES.map((name) => farm.pidOf(name))).pids);
  await pinSelf(`0-${last - 1}`);
  return () => pinSelf(`0-${last}`);
}

export const load: Row = (sized) =>
  withModel({ text: 'OK', delay: `${TRIAL_SECONDS}s` }, 1000, async (farm) => {
    const trials = counted(writeResults(farm, 'large.csv', sized(TASKS, 2), REPETITIONS));
    const importAndReport = async (): Promise<{ importMs: number; reportMs: number }> => {
      let id = '';
      const importMs = await msOf(async () => (id = await importFile(farm, 'large.csv')));
      // Else the report would share its thread with the packing, and seem to take longer.
      await settle(farm);
      return { importMs, reportMs: await msOf(() => readReport(farm, id)) };
    };
    const { id: small } = await runTrials(farm, specOf(1, { name: 'small', preflight: NO_PREFLIGHT }));
    const queries = [
      (): Promise<unknown> => fetch(`${farm.addresses.api}/health`).then((response) => response.text()),
      (): Promise<unknown> => farm.node('main'),
      (): Promise<unknown> =>
        farm.experiment(small, 'counts { accepted } matrix(rows: ["model"]) { cells { rate } }'),
    ];
    // What this program and the API load only once is loaded before the timing.
    await settle(farm);
    for (const ask of queries) await ask();
    const { result, queriesMs } = await timeQueries(queries, importAndReport);
    const slowestMs = max(queriesMs) ?? NaN;

    const unpin = await giveNodeOwnCore(farm);
    const done = new AbortController();
    const keepBusy = async (): Promise<void> => {
      while (!done.signal.aborted) await importAndReport();
    };
    const slots = specOf(1, { repetitions: sized(SLOT_TRIALS, 2), preflight: NO_PREFLIGHT });
    const [{ spans }] = await Promise.all([
      runTrials(farm, slots).finally(() => done.abort()),
      keepBusy(),
    ]).finally(unpin);

    const during = `during an import and a report of ${trials} trials`;
    return [
      {
        what: `The slowest small query ${during}, against the report's time`,
        value: slowestMs / result.reportMs,
        atMost: 0.02,
      },
      { what: `The slowest of those ${queriesMs.length} queries`, value: slowestMs, unit: 'ms' },
      { what: 'Their median', value: summariseSamples(queriesMs).value, unit: 'ms' },
      { what: 'The import', value: result.importMs, unit: 'ms' },
      { what: 'The report', value: result.reportMs, unit: 'ms' },
      {
        what: `${spans.length} trials of ${TRIAL_SECONDS} s ${during}, against the agents' own times`,
        ...measureSlotUse(spans),
        atMost: 1.03,
      },
    ];
  });

export const report: Row = (sized) =>
  withFarm(async (farm): Promise<Figure[]> => {
    await farm.up({ engines: {} });
    const tasks = sized(TASKS, 2);
    const fewer = counted(writeResults(farm, 'small.csv', tasks, 1));
    const more = counted(writeResults(farm, 'large.csv', tasks, REPETITIONS));
    const small = await importFile(farm, 'small.csv');
    const large = await importFile(farm, 'large.csv');
    await settle(farm);
    const measure = async (id: string): Promise<Record<'time' | 'memory', number>> => {
      await restartFarm(farm);
      return { time: await msOf(() => readReport(farm, id)), memory: readPeakMegabytes(farm.pidOf('api')) };
    };
    const runs = await repeated(sized(REPEATS), async () => ({
      small: await measure(small),
      large: await measure(large),
    }));
    const compare = (cost: 'time' | 'memory', unit: string, atMost: number): Figure[] => {
      const what = `The ${cost} for a report of ${more} trials`;
      const larger = runs.map((run) => run.large[cost]);
      const smaller = runs.map((run) => run.small[cost]);
      return [
        { what: `${what}, against ${fewer}`, ...summariseSamples(quotients(larger, smaller)), atMost },
        { what, ...summariseSamples(larger), unit },
      ];
    };
    return [...compare('time', 'ms', 12), ...compare('memory', 'MB', 3)];
  });
