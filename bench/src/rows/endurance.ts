import { median } from 'd3-array';
import { Client } from '@temporalio/client';
import type { LocalFarm } from '#rig';
import { openConnection } from '#workflows/client';
import { counted, quotients, type Row, findStretches } from '../figure.js';
import { finish, NO_PREFLIGHT, findSpans, specOf, withModel } from '../trials.js';
import { FARM_SERVICES, machineCpuMs, usageOf } from '../usage.js';

const REPETITIONS = 10;
const TENTHS = 10;

interface Run {
  trialMs: number;
  /** Of each tenth of the run. */
  tenthsMs: number[];
  tenthsMegabytes: number[];
  farmCpuMs: number;
  allCpuMs: number;
  longestHistory: number;
}

async function longestHistory(farm: LocalFarm): Promise<number> {
  const connection = openConnection(farm.temporal);
  const { workflow } = new Client({ connection });
  let most = 0;
  for await (const { status, workflowId, historyLength } of workflow.list()) {
    // A list gives no length for a workflow that still runs.
    const events =
      status.name === 'RUNNING'
        ? (await workflow.getHandle(workflowId).describe()).historyLength
        : historyLength;
    most = Math.max(most, events);
  }
  await connection.close();
  return most;
}

/** On a new farm. */
function measure(tasks: number, repetitions: number): Promise<Run> {
  return withModel({ text: 'OK' }, 100_000, async (farm) => {
    const id = await farm.submit(specOf(tasks, { repetitions, preflight: NO_PREFLIGHT }));
    const cpuMs = (): number[] => [usageOf(farm, FARM_SERVICES).cpuMs, machineCpuMs()];
    const submittedMs = Date.now();
    const before = cpuMs();
    const megabytes: number[] = [];
    await finish(farm, id, () => megabytes.push(usageOf(farm, ['controller']).megabytes));
    const trials = tasks * repetitions;
    const endsMs = (await findSpans(farm, id)).map(({ endMs }) => endMs);
    const [farmCpuMs = NaN, allCpuMs = NaN] = cpuMs().map(
      (ms, index) => (ms - (before[index] ?? NaN)) / trials,
    );
    const size = Math.ceil(megabytes.length / TENTHS);
    return {
      trialMs: ((endsMs.at(-1) ?? NaN) - submittedMs) / trials,
      tenthsMs: findStretches([submittedMs, ...endsMs], TENTHS),
      tenthsMegabytes: Array.from({ length: TENTHS }, (_, tenth) =>
        megabytes.slice(tenth * size, (tenth + 1) * size),
      ).flatMap((samples) => median(samples) ?? []),
      farmCpuMs,
      allCpuMs,
      longestHistory: await longestHistory(farm),
    };
  });
}

export const endurance: Row = async (sized) => {
  const tasks = sized(100);
  const small = await measure(tasks, REPETITIONS);
  const large = await measure(tasks, 10 * REPETITIONS);
  const sizes = `at ${counted(tasks * 10 * REPETITIONS)} instant trials, against ${counted(tasks * REPETITIONS)}`;
  const smallPeak = Math.max(...small.tenthsMegabytes);
  return [
    {
      what: `Time for each trial ${sizes}`,
      value: large.trialMs / small.trialMs,
      spread: quotients(large.tenthsMs, small.tenthsMs),
      atMost: 1.2,
    },
    {
      what: `The controller's memory ${sizes}`,
      value: Math.max(...large.tenthsMegabytes) / smallPeak,
      spread: large.tenthsMegabytes.map((megabytes) => megabytes / smallPeak),
      atMost: 1.2,
    },
    { what: 'The longest history', value: large.longestHistory, unit: 'events', atMost: 5000 },
    { what: 'Time for each instant trial', value: large.trialMs, spread: large.tenthsMs, unit: 'ms' },
    { what: "Processor time for each, in the farm's services", value: large.farmCpuMs, unit: 'ms' },
    {
      what: 'Processor time for each, on the node and elsewhere',
      value: large.allCpuMs - large.farmCpuMs,
      unit: 'ms',
    },
  ];
};
