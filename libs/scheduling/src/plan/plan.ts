import { rollup } from 'd3-array';
import { minContextProblems } from '#libs/analysis/audit';
import { meanOf, sumOf } from '#libs/core/collections';
import type { Speed } from '#libs/core/protocol';
import { type ModelWork, matches, type NodeView } from '#libs/scheduling/placement';
import type { ReuseDecision } from '#libs/scheduling/reuse';
import {
  type Arm,
  type PlannedTrial,
  planTrials,
  stopsEarly,
  listArms,
  type FrozenSpec,
  resolveLimits,
  computeMinContext,
} from '#libs/core/spec';
import { type Prospect, computeProspect, type Sensitivity, computeSensitivity } from '#libs/analysis/stats';
import { type CheckHistory, planChecks, type PlannedChecks } from './checks.js';
import {
  cannotLoad,
  type Fits,
  listFits,
  listFitWarnings,
  type PlannedFit,
  requireLoadable,
  softenFits,
} from './fit.js';
import { type NodeGroup, type Forecast } from './forecast.js';
import { listOverlapAdvice, type PlannedOverlap, timeWithOverlap } from './overlap.js';
import { forecastPooled } from './pooled-forecast.js';
import { forecastStopping, type PlannedReuse, type PlannedStopping, summariseReuse } from './savings.js';
import { MeasuredSpeeds } from './speeds.js';
import { type History, timesOf, type Timing } from './times.js';

const FURTHER_LOOK =
  'A rule on trials that earlier rules have used is a further look. It needs a larger difference than this plan says, and stops early only for NOT_MET.';

export interface FarmView {
  nodes: NodeView[];
  workByModel: ModelWork[];
  history: History;
  /** Those measured of the spec's models, the newest first. */
  speeds?: Speed[];
  checks: CheckHistory;
  /** What `reuse` makes, or would make, of each trial. */
  sources?: ReuseDecision<PlannedTrial>[];
  /** With these, a model that no node can load is refused. */
  fits?: Fits | undefined;
}

/** What an experiment would be, before anything is stored. */
export interface Plan {
  trials: number;
  /** Without those that are reused. The loads and the times are for these. */
  toRun: number;
  /** Null with no farm. */
  reuse: PlannedReuse | null;
  stopping: PlannedStopping | null;
  tasks: number;
  /** How many tasks were listed, if `sample` leaves some out. */
  sampledFrom: number | null;
  arms: number;
  repetitions: number;
  placement: string;
  /** This and the times are null unless a node can serve each model. */
  loads: number | null;
  /** Null too if the farm has neither run nor measured any of its models. */
  expectedMs: number | null;
  /** If every trial ran to the wall limit, and `overlap` gained nothing. */
  worstMs: number | null;
  nodes: Forecast['nodes'];
  timings: Timing[];
  fits: PlannedFit[];
  /** Null if no node has the memory for more. */
  overlap: PlannedOverlap | null;
  /** Both times include them. Null with no farm. */
  checks: PlannedChecks | null;
  /** Null with one arm. */
  detectable: Sensitivity | null;
  decisions: Prospect[];
  warnings: string[];
}

/** Under `each`, work is planned for nodes that are away too. */
function buildCrew(modelWork: ModelWork, { nodes, fits }: FarmView): Omit<NodeGroup, 'share'> {
  const matching = nodes.filter(
    (node) => matches(node, modelWork) && !cannotLoad(fits?.get(modelWork.model)?.get(node.name)),
  );
  const present = matching.filter(({ available }) => available);
  return { modelWork, nodes: present.length > 0 && modelWork.spec.placement !== 'each' ? present : matching };
}

function crewWarnings({ modelWork: { model, serving }, nodes }: NodeGroup): string[] {
  if (nodes.length === 0)
    return [`${model}: No node that the spec allows has the engine "${serving.engine}".`];
  const away = nodes.filter(({ available }) => !available).map(({ name }) => name);
  return away.length > 0 ? [`${model}: It would wait for ${away.join(', ')} to take work.`] : [];
}

/** With no farm given, only what the spec alone says. */
export function planExperiment(spec: FrozenSpec, given: FarmView | null): Plan {
  const farm = given && { ...given, fits: softenFits(spec, given.fits) };
  const crews = farm?.workByModel.map((modelWork) => buildCrew(modelWork, farm)) ?? [];
  const models = Object.entries(spec.models);
  const copies = models.map((_, index) =>
    spec.placement === 'each' ? (spec.nodes.names ?? crews[index]?.nodes)?.length || 1 : 1,
  );
  const sources = (spec.reuse && farm?.sources) || [];
  const isRun = ({ kind }: (typeof sources)[number]): boolean =>
    kind === 'run' || kind === 'wait-for-partner';
  const shares = rollup(
    sources,
    (own) => own.filter(isRun).length / own.length,
    ({ trial }) => trial.model,
  );
  const busy = crews
    .map((crew) => ({ ...crew, share: shares.get(crew.modelWork.model) ?? 1 }))
    .filter(({ share }) => share > 0);
  if (farm?.fits)
    requireLoadable(
      busy.map(({ modelWork }) => modelWork),
      farm.nodes,
      farm.fits,
    );
  const fits = listFits(farm?.fits).filter(({ model }) => shares.get(model) !== 0);
  const speeds = new MeasuredSpeeds(spec, farm?.speeds ?? [], busy);
  const times = timesOf(spec, farm?.history.trials ?? [], speeds);
  const simulated = (trialMs: (model: string, node: string) => number): Forecast | null =>
    farm && busy.every(({ nodes }) => nodes.length > 0)
      ? forecastPooled(spec, busy, trialMs, farm.history.loads)
      : null;
  const expected = simulated(timeWithOverlap(spec, busy, times));
  const isMeasured = times.timings.some(
    ({ measuredTrials, speedKnownOn }) => measuredTrials + speedKnownOn.length > 0,
  );
  const advised = listOverlapAdvice(busy, farm?.fits, times);
  const isSavingKnown =
    isMeasured && advised.length > 0 && advised.every(({ toolShare }) => toolShare !== null);
  const overlapped = isSavingKnown ? simulated(timeWithOverlap(spec, busy, times, advised)) : null;
  const savedMs = expected && overlapped && Math.max(0, expected.ms - overlapped.ms);
  const arms = listArms(spec);
  const armsOn = (model: string): Arm[] => arms.filter((arm) => arm.model === model);
  const wallMsOf = (model: string): number =>
    meanOf(armsOn(model), ({ variant }) => resolveLimits(spec, variant).wallMs);
  const graders = farm?.nodes.filter(({ roles, available }) => available && roles.includes('grade')) ?? [];
  const checks = farm && planChecks(spec, farm.checks, graders.length);
  const totalMs = (work: Forecast | null): number | null => work && work.ms + (checks?.ms ?? 0);
  const trials =
    sumOf([...models.entries()], ([index, [name]]) => (copies[index] ?? 1) * armsOn(name).length) *
    spec.tasks.length *
    spec.repetitions;
  const listToRun = (): PlannedTrial[] =>
    sources.length > 0
      ? sources.filter(isRun).map(({ trial }) => trial)
      : planTrials(spec, (model) =>
          Array<string>(copies[models.findIndex(([name]) => name === model)] ?? 1).fill(''),
        );
  return {
    trials,
    toRun: trials - sources.filter((source) => !isRun(source)).length,
    reuse: farm && summariseReuse(spec, farm.sources ?? []),
    stopping: stopsEarly(spec) ? forecastStopping(spec, listToRun()) : null,
    tasks: spec.tasks.length,
    sampledFrom: spec.sampledFrom ?? null,
    arms: arms.length,
    repetitions: spec.repetitions,
    placement: spec.placement,
    loads: expected?.loads ?? null,
    expectedMs: isMeasured ? totalMs(expected) : null,
    worstMs: totalMs(isMeasured ? simulated(wallMsOf) : expected),
    nodes: expected?.nodes ?? [],
    timings: farm ? times.timings : [],
    fits,
    overlap: advised.length > 0 ? { nodes: advised, savedMs } : null,
    checks,
    detectable:
      arms.length > 1
        ? computeSensitivity({
            tasks: spec.tasks.length,
            pairsPerTask: spec.repetitions * Math.min(...copies),
          })
        : null,
    decisions: spec.decisions.map((rule) => computeProspect(spec, rule, Math.min(...copies))),
    warnings: [
      ...busy.flatMap(crewWarnings),
      ...listFitWarnings(spec, fits),
      ...speeds.listWarnings(),
      ...(spec.decisions.length > 0 && !sources.every(isRun) ? [FURTHER_LOOK] : []),
      ...models.flatMap(([name, { context }]) =>
        minContextProblems(context, computeMinContext(spec, name)).map(
          ({ message }) => `${name}: ${message}`,
        ),
      ),
    ],
  };
}
