import { group } from 'd3-array';
import { getOrCreate, meanOf, sumOf } from '#libs/core/collections';
import { fitTimes, type Load, findEngineShare } from '#libs/scheduling/placement';
import {
  type AgentSpec,
  type Arm,
  callsModel,
  listArms,
  named,
  type FrozenSpec,
  hashOf,
  resolveLimits,
  resolveModel,
  withoutLabels,
} from '#libs/core/spec';
import type { MeasuredSpeeds } from './speeds.js';

export interface PastTrials {
  node: string;
  modelId: string;
  agent: AgentSpec;
  task: string;
  count: number;
  meanMs: number;
  /** The part of that in which the engine worked. Default: not measured. */
  engineShare?: number | null;
}

export interface History {
  trials: PastTrials[];
  loads: Load[];
}

/** What the history says of one model's trials. */
export interface Timing {
  model: string;
  /** The earlier trials of its weights, under the same kinds of agent. */
  measuredTrials: number;
  /** They were all on tasks of this spec. */
  sameTasks: boolean;
  /** With none for some agent, its trials count at the wall limit, but for those on `speedKnownOn`. */
  unmeasuredAgents: string[];
  /** The nodes on which those agents' trials are timed by the model's measured speed. */
  speedKnownOn: string[];
}

export interface Times {
  timings: Timing[];
  /** The mean over the model's arms. */
  trialMs(model: string, node: string): number;
  /** The part of that in which the engine works. Null if the farm has measured none with these kinds of agent. */
  engineShare(model: string, node: string): number | null;
}

/** Versions of one agent take much the same time. Two commands may not. */
function jobOf(agent: AgentSpec): string {
  return agent.kind === 'command' ? hashOf(withoutLabels(agent)) : agent.kind;
}

/** Those on this node, and then all of them. */
function nearestFirst(node: string, past: PastTrials[] = []): (PastTrials & { trials: number })[][] {
  const all = past.map((alike) => ({ ...alike, trials: alike.count }));
  return [all.filter((alike) => alike.node === node), all];
}

export function timesOf(spec: FrozenSpec, past: PastTrials[], speeds: MeasuredSpeeds): Times {
  const tasks = new Set(spec.tasks.map(({ name }) => name));
  const keyOf = (modelId: string, agent: AgentSpec): string => `${jobOf(agent)} ${modelId}`;
  const telling = new Map(
    [...group(past, ({ modelId, agent }) => keyOf(modelId, agent))].map(([key, alike]) => {
      const own = alike.filter(({ task }) => tasks.has(task));
      return [key, own.length > 0 ? own : alike];
    }),
  );
  const samples = [...telling.values()].flatMap((alike) =>
    [...group(alike, ({ node }) => node)].map(([node, groups]) => {
      const { modelId, agent } = groups[0] as PastTrials;
      const count = sumOf(groups, (group) => group.count);
      const meanMs = sumOf(groups, (group) => group.count * group.meanMs) / count;
      return { node, family: modelId, job: jobOf(agent), count, meanMs };
    }),
  );
  const fit = fitTimes(samples, spec.limits.wallMs);
  const arms = group(listArms(spec), ({ model }) => model);
  const idOf = (model: string): string => resolveModel(spec, model, null).id;

  const agentMs = (arm: Arm, node: string): number => {
    const id = idOf(arm.model);
    const agent = named(spec.agents, arm.agent);
    const { wallMs } = resolveLimits(spec, arm.variant);
    if (!telling.has(keyOf(id, agent))) return Math.min(wallMs, speeds.trialMs(arm, node) ?? wallMs);
    const job = jobOf(agent);
    const own = samples.find((sample) => sample.node === node && sample.family === id && sample.job === job);
    return Math.min(wallMs, own?.meanMs ?? fit.estimateMs(node, id, job));
  };
  const byJob = group(past, ({ agent }) => jobOf(agent));
  const shares = new Map<string, number | null>();
  const agentShare = (arm: Arm, node: string): number | null => {
    const agent = named(spec.agents, arm.agent);
    const key = keyOf(idOf(arm.model), agent);
    return getOrCreate(shares, `${node} ${key}`, () =>
      findEngineShare(
        ...nearestFirst(node, telling.get(key)),
        ...nearestFirst(node, byJob.get(jobOf(agent))),
      ),
    );
  };
  return {
    engineShare: (model, node) =>
      findEngineShare(
        (arms.get(model) ?? []).map((arm) => ({
          trials: 1,
          meanMs: agentMs(arm, node),
          engineShare: agentShare(arm, node),
        })),
      ),
    trialMs: (model, node) => meanOf(arms.get(model) ?? [], (arm) => agentMs(arm, node)),
    timings: Object.keys(spec.models).map((model) => {
      const agents = Object.entries(spec.agents).filter(([name]) =>
        arms.get(model)?.some(({ agent }) => agent === name),
      );
      const used = [...new Set(agents.flatMap(([, agent]) => telling.get(keyOf(idOf(model), agent)) ?? []))];
      const unmeasured = agents.filter(([, agent]) => !telling.has(keyOf(idOf(model), agent)));
      return {
        model,
        measuredTrials: sumOf(used, ({ count }) => count),
        sameTasks: used.length > 0 && used.every(({ task }) => tasks.has(task)),
        unmeasuredAgents: unmeasured.map(([name]) => name),
        speedKnownOn: unmeasured.some(([, agent]) => callsModel(agent)) ? speeds.listMeasured(model) : [],
      };
    }),
  };
}
