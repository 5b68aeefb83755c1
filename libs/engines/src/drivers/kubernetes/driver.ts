import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { V1Pod } from '@kubernetes/client-node';
import { z } from 'zod';
import { hostAndPort } from '#libs/core/protocol';
import { pause, readJson, writeJsonDurably } from '#libs/host/system';
import {
  asDeclared,
  type Driver,
  type EngineHost,
  type EngineModel,
  type Prepared,
  type RunningEngine,
  type SpecOf,
} from '../engine.js';
import { recordResource, releaseResources } from '../external-resources.js';
import { onlyPlacement } from '../llama-cpp-log.js';
import { commandOf, refusedContext } from '../placeholders.js';
import { buildPod, RECIPE } from './pod.js';
import { Pods } from './pods.js';
import { isReady, whyFailed, whyUnschedulable } from './status.js';

const POLL_MS = 100;
const REMOVAL_POLL_MS = 500;
const REMOVAL_RETRY_MS = 30_000;
const OVERDUE_MS = 60_000;
const STATUS_LAG_MS = 5000;

type Engine = SpecOf<'kubernetes'>;

/** A folder has one pod at a time, under one name, by which it is found again. */
async function podNameOf(folder: string): Promise<string> {
  const file = join(folder, 'pod-name.json');
  let name = await readJson(file, z.string());
  if (!name) await writeJsonDurably(file, (name = `trialfarm-model-${randomBytes(6).toString('hex')}`));
  return name;
}

/** The pod that is there, if it is the one wanted and is sound. Any other is gone, and its GPU free, by the return. */
async function adoptOrClear(pods: Pods, { metadata }: V1Pod, signal: AbortSignal): Promise<V1Pod | null> {
  const name = metadata?.name ?? '';
  for (let pod = await pods.find(name); pod; pod = await pods.find(name)) {
    if (pod.metadata?.annotations?.[RECIPE] === metadata?.annotations?.[RECIPE] && !whyFailed(pod))
      return pod;
    if (signal.aborted) throw new Error(`the earlier pod ${name} was not gone within loadTimeout`);
    const dueAt = pod.metadata?.deletionTimestamp;
    if (!dueAt) await pods.remove(name);
    // On a machine that has died, a pod would be terminating for good.
    else if (Date.now() - new Date(dueAt).getTime() > OVERDUE_MS) await pods.remove(name, 0);
    await pause(REMOVAL_POLL_MS, signal);
  }
  return null;
}

/** By folder: the next try at a pod that could not be removed. */
const removals = new Map<string, NodeJS.Timeout>();

/** An API server that is away just then must not cost a GPU until the next load. */
async function remove(folder: string): Promise<void> {
  if (!(await releaseResources(folder, (kind) => kind === 'pod')))
    removals.set(folder, setTimeout(() => void remove(folder), REMOVAL_RETRY_MS).unref());
}

async function untilReady(
  latest: () => V1Pod,
  engine: Engine,
  died: AbortSignal,
  signal: AbortSignal,
): Promise<V1Pod> {
  for (const startMs = performance.now(); ; await pause(POLL_MS)) {
    died.throwIfAborted();
    if (isReady(latest())) return latest();
    const unschedulable = whyUnschedulable(latest());
    if (unschedulable && (signal.aborted || performance.now() - startMs > engine.scheduleTimeout))
      throw unschedulable;
    if (signal.aborted)
      throw new Error(`its pod was not ready within loadTimeout, and is ${latest().status?.phase}`);
  }
}

async function startPod(engine: Engine, model: EngineModel, host: EngineHost): Promise<RunningEngine> {
  const pods = await Pods.at(engine);
  const name = await podNameOf(host.folder);
  const argv = commandOf(engine, model, host, engine.port);
  const wanted = buildPod(name, engine, model.id, argv);
  await recordResource(host.folder, {
    kind: 'pod',
    kubeconfig: engine.kubeconfig,
    namespace: pods.namespace,
    name,
  });
  const found = await adoptOrClear(pods, wanted, host.signal);
  const wasWarm = found !== null && isReady(found);
  let latest = found ?? (await pods.create(wanted));

  const death = new AbortController();
  const stopped = new AbortController();
  const uid = latest.metadata?.uid;
  void pods.follow(name, stopped.signal, (seen) => {
    const pod = seen?.metadata?.uid === uid ? seen : null;
    const failure = whyFailed(pod);
    if (failure) death.abort(failure);
    latest = pod ?? latest;
  });
  const { status } = await untilReady(() => latest, engine, death.signal, host.signal).catch(
    (error: unknown) => {
      stopped.abort();
      throw error;
    },
  );
  return {
    baseUrl: `http://${hostAndPort(status?.podIP ?? '', engine.port)}/v1`,
    apiKey: null,
    context: null,
    logFile: null,
    // The rest may hold a key, or the prompts of attempts that the pod served before.
    readLog: async () => onlyPlacement(await pods.readLog(name)),
    argv,
    argvAlone: commandOf(engine, model, { ...host, overlap: 1 }, engine.port),
    wasWarm,
    build: status?.containerStatuses?.[0]?.imageID || engine.image,
    flags: { gpus: engine.gpus, memory: engine.memory ?? null },
    died: death.signal,
    deathShowsWithinMs: STATUS_LAG_MS,
    async prepare(arm): Promise<Prepared> {
      death.signal.throwIfAborted();
      return asDeclared(arm);
    },
    stop(): Promise<void> {
      stopped.abort();
      return remove(host.folder);
    },
  };
}

/** A model's server in a pod of its own, which the node reaches at the pod's address. */
export const kubernetes: Driver<Engine> = {
  takesWeights: () => false,

  refusals: refusedContext,

  async start(engine, model, host) {
    clearTimeout(removals.get(host.folder));
    return startPod(engine, model, host).catch(async (error: unknown) => {
      await remove(host.folder);
      throw error;
    });
  },

  async check(engine) {
    const pods = await Pods.at(engine);
    const name = 'trialfarm-model-check';
    await pods.find(name);
    await pods.create(buildPod(name, engine, 'check', engine.start), true);
    return { ok: true, detail: `the namespace ${pods.namespace} would take its pod` };
  },
};
