import { createNodeActivities } from '#activities/node';
import { NodeClient, UserClient } from '#libs/client';
import { temporalSettingsFromEnvironment } from '#libs/dispatch';
import { createWorkers } from '#libs/dispatch/workers';
import type { Progress } from '#libs/programs';
import { GRADE_QUEUE, nodeQueue, PRESENCE_INTERVAL_MS } from '#libs/protocol';
import { Runner, takeStateFolder } from '#libs/runner';
import { openSandbox } from '#libs/sandbox';
import type { NodeSpec } from '#libs/spec';
import { pause, runService, untilAborted, untilAvailable } from '#libs/system';
import { detectHardware } from './hardware.js';

export interface NodeOptions {
  node: NodeSpec;
  home: string;
  cache: string;
  /** The farm's API, with a token that may enrol nodes. It is used for that alone. */
  farm: { url: string; token: string };
  temporalAddress: string;
}

/** Runs a node until the process is asked to stop. */
export function runNode({ node, home, cache, farm, temporalAddress }: NodeOptions): Promise<never> {
  return runService('node', async (log, signal) => {
    const progress: Progress = (title, step) => {
      log.info(title);
      return step();
    };
    const folder = await takeStateFolder(home, node.name);
    const sandbox = await openSandbox(home, cache, progress);
    const hardware = node.hardware ?? (await detectHardware());
    const enrol = (): Promise<string> => new UserClient(farm).enrol({ name: node.name, roles: node.roles });
    const api = new NodeClient({ url: farm.url, token: await untilAvailable('the API', enrol, log, signal) });
    const runner = new Runner({ node, folder, cache, sandbox, api, progress, log });

    const report = async (): Promise<void> => {
      const about = { hardware, labels: node.labels, slots: node.slots, engines: Object.keys(node.engines) };
      const { delivered } = await api.report({ ...about, ...(await runner.status()) });
      await runner.forget(delivered);
    };
    const keepReporting = async (): Promise<void> => {
      for (; !signal.aborted; await pause(PRESENCE_INTERVAL_MS, signal))
        await untilAvailable('the API', report, log, signal);
    };

    const { gradeAttempt, ...activities } = createNodeActivities(runner, api, report);
    const queues = {
      run: { taskQueue: nodeQueue(node.name), activities, maxConcurrentActivityTaskExecutions: 1000 },
      grade: {
        taskQueue: GRADE_QUEUE,
        activities: { gradeAttempt },
        maxConcurrentActivityTaskExecutions: node.slots,
      },
    };
    const options = [...new Set(node.roles)].map((role) => ({ ...queues[role], identity: node.name }));
    const workers = await createWorkers(
      temporalSettingsFromEnvironment(temporalAddress),
      options,
      log,
      signal,
    );
    log.info({ node: node.name, hardware }, 'Ready');
    const serving = Promise.all([workers.run(), keepReporting()]);
    // The runner hears of a shutdown at once, without waiting for the workers to take their leave.
    await Promise.race([serving, untilAborted(signal)]).finally(() => runner.close());
    await serving;
  });
}
