import pLimit from 'p-limit';
import { createNodeActivities, type NodeActivities } from '#activities/node';
import { ApiError } from '#libs/client/http';
import { createWorkers, type WorkerOptions } from '#activities/shared/workers';
import { isSized } from '#libs/engines/drivers';
import { Guard } from '#libs/runner/guard';
import { detectHardware, modelMemoryBytes } from '#libs/runner/machine';
import type { Progress } from '#libs/host/programs';
import { gradeQueue, type JoinFile, nodeQueue, PRESENCE_INTERVAL_MS, REFUSALS } from '#libs/core/protocol';
import { readInstance, Runner, takeStateFolder } from '#libs/runner/attempts';
import {
  isMac,
  messageOf,
  pause,
  PLATFORM,
  runService,
  serveHealth,
  untilAborted,
  untilAvailable,
} from '#libs/host/system';
import { listKeyVariables, type NodeSpec } from '#libs/core/spec';
import { describeGap, openAgentSandbox, openContainers, reclaimDisk } from '#libs/sandbox';
import { type HomeFarm, isRefusal, linkToFarm } from './link.js';

export interface NodeOptions {
  node: NodeSpec;
  home: string;
  cache: string;
  farm: HomeFarm | JoinFile;
}

function workerOptions(
  { name, roles, slots }: NodeSpec,
  { gradeAttempt, makePacket, ...activities }: NodeActivities,
  hasContainers: boolean,
): WorkerOptions[] {
  const own = { taskQueue: nodeQueue(name), activities, maxConcurrentActivityTaskExecutions: 1000 };
  const grading = (hasContainers ? [false, true] : [false]).map((inImage) => ({
    taskQueue: gradeQueue(inImage),
    activities: { gradeAttempt, makePacket },
    maxConcurrentActivityTaskExecutions: slots,
  }));
  return [own, ...(roles.includes('grade') ? grading : [])].map((queue) => ({ ...queue, identity: name }));
}

/** Runs a node until the process is asked to stop, or the farm refuses it. */
export function runNode({ node, home, cache, farm }: NodeOptions): Promise<never> {
  // Only the API pulls. No engine or installer that the node starts is to inherit the hub's token.
  if (!listKeyVariables(node).includes('HF_TOKEN')) delete process.env.HF_TOKEN;
  return runService('node', async (log, signal) => {
    const progress: Progress = (title, step) => {
      log.info(title);
      return step();
    };
    const untilHeard = <T>(step: () => Promise<T>): Promise<T> =>
      untilAvailable('the farm', step, log, signal, isRefusal);
    const folder = await takeStateFolder(home, node.name);
    const { sandbox, gaps } = await openAgentSandbox(home, cache, progress);
    for (const gap of gaps) log.warn(`${describeGap(gap)}. Results will warn SANDBOX_LIMITED. ${gap.mend}`);
    const containers = await openContainers(home, cache, progress).catch((error: unknown) => {
      log.warn(`This node takes no task that has an image. ${messageOf(error)}`);
      return null;
    });
    const guard = await Guard.start({ spec: node.guard, hours: node.hours, folder, log, reclaimDisk });
    const { api, temporal, historySecret } = await untilHeard(() => linkToFarm(node, farm));
    const runner = new Runner({ node, home, folder, cache, sandbox, containers, guard, api, progress, log });
    await runner.findDevices();
    runner.resumeEngines();

    const { labels, roles, slots, overlap } = node;
    const hardware = node.hardware ?? (await detectHardware());
    const about = {
      instance: await readInstance(folder),
      hardware,
      platform: PLATFORM,
      labels,
      roles,
      slots,
      overlap,
      engines: Object.keys(node.engines),
      sizedEngines: Object.entries(node.engines).flatMap(([name, engine]) => (isSized(engine) ? name : [])),
      hostedEngines: Object.entries(node.engines).flatMap(([name, { kind }]) =>
        kind === 'openai' ? name : [],
      ),
      sandboxes: [...(isMac ? [] : ['mounts' as const]), ...(containers ? ['image' as const] : [])],
    };
    // In turn, or a slow report could overwrite a newer one.
    const inTurn = pLimit(1);
    const sendReport = async (): Promise<void> => {
      const status = await runner.status();
      const telemetry = guard.latest;
      const machine = {
        clockMs: Date.now(),
        memoryBytes: modelMemoryBytes(telemetry, status.devices),
        telemetry,
      };
      await runner.applyPresenceReply(await api.report({ ...about, ...machine, ...status }), status);
    };
    const report = (): Promise<void> => inTurn(sendReport);
    const keepReporting = async (): Promise<void> => {
      for (; !signal.aborted; await pause(PRESENCE_INTERVAL_MS, signal)) {
        await untilHeard(report);
        runner
          .restIfUnused()
          .catch((error: unknown) => log.warn(`Could not unload the model: ${messageOf(error)}`));
      }
    };

    const workers = await createWorkers(
      temporal,
      workerOptions(
        node,
        createNodeActivities({ name: node.name, runner, api, historySecret, log, report }),
        containers !== null,
      ),
      log,
      signal,
    );
    await untilHeard(report);
    serveHealth();
    log.info({ node: node.name, hardware }, 'Ready');
    const serving = Promise.all([workers.run(), keepReporting()]);
    try {
      // The runner hears of a shutdown at once, without waiting for the workers to take their leave.
      await Promise.race([serving, untilAborted(signal)]);
    } catch (error) {
      // The farm has been upgraded. What is running can still be delivered, once this node has been too.
      if (error instanceof ApiError && error.status === REFUSALS.otherProtocol) {
        log.warn(`Finishing what has begun, and then stopping: ${error.message}`);
        await Promise.race([runner.finish(), untilAborted(signal)]);
      }
      throw error;
    } finally {
      await runner.close();
      guard.close();
    }
    await serving;
  });
}
