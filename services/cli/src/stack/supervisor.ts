import { appendFile } from 'node:fs/promises';
import { identify, isAlive, messageOf, pause, runService, tryLock } from '#libs/host/system';
import { buildCommand } from './commands.js';
import { inHome, requireSettings } from './home.js';
import { launch, logFileOf } from './launch.js';
import {
  findRunningProcess,
  type ProcessRecord,
  readPlan,
  type ServiceName,
  listServices,
  writeRecord,
} from './records.js';

const TICK_MS = { whileAllRun: 1000, whileOneIsDown: 200 };
const STEADY_AFTER_MS = 30_000;
const LONGEST_PAUSE_MS = 10_000;
const NOT_STARTED = { pid: 0, startTicks: '', bootId: '' };

interface Child {
  record: ProcessRecord;
  startedMs: number;
  /** Without its record, `down` would not find it. */
  isRecorded: boolean;
}

// It watches records, not its own children, so a new supervisor adopts what an earlier one started, and
// its death disturbs no attempt. `down` stops the services.
await runService('supervisor', async (log, signal) => {
  const self = identify(process.pid);
  if (!self || !(await tryLock(inHome('run', 'supervisor.lock')))) return;
  await writeRecord('supervisor', { ...self, failures: 0 });
  const settings = await requireSettings();
  const children = new Map<ServiceName, Child>();
  const save = (name: ServiceName, record: ProcessRecord): Promise<boolean> =>
    writeRecord(name, record).then(
      () => true,
      (error: unknown) => (log.error(`Cannot record ${name}: ${messageOf(error)}`), false),
    );

  while (!signal.aborted) {
    const plan = await readPlan();
    if (!plan) return log.warn("The farm's home is gone");
    let tickMs = TICK_MS.whileAllRun;
    for (const name of listServices(plan)) {
      const child = children.get(name);
      if (child && !child.isRecorded) child.isRecorded = await save(name, child.record);
      if (child ? isAlive(child.record) : await findRunningProcess(name)) continue;
      tickMs = TICK_MS.whileOneIsDown;
      const ageMs = child ? performance.now() - child.startedMs : Infinity;
      const failures = child && ageMs < STEADY_AFTER_MS ? child.record.failures + 1 : 0;
      if (ageMs < Math.min(LONGEST_PAUSE_MS, 250 * 2 ** failures)) continue;

      log.info(`Starting ${name}`);
      const identity = await buildCommand(name, plan, settings)
        .then((command) => launch(name, command))
        .catch((error: unknown) => appendFile(logFileOf(name), `${messageOf(error)}\n`))
        // The log's disk may be full.
        .catch(() => undefined);
      const record = { ...(identity ?? NOT_STARTED), failures };
      children.set(name, { record, startedMs: performance.now(), isRecorded: await save(name, record) });
    }
    await pause(tickMs, signal);
  }
});
