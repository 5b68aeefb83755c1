import { getOrCreate, groupBy } from '#libs/core/collections';
import {
  type Arm,
  armKey,
  named,
  type FrozenSpec,
  hashOf,
  resolveLimits,
  resolveModel,
  withoutLabels,
} from '#libs/core/spec';
import { differencesAmong, FIRST_REQUEST } from './drift.js';
import type { Pair, Side } from './pairs.js';
import { onceForEachArm } from './rows.js';
import type { Warning } from './warnings.js';

const SERVING = ['weights', 'engine', 'context', 'engine arguments', 'offload', 'build'];

/** For each part of a fingerprint, the declared differences that would change it too. */
const EXPLAINED_BY: Record<string, string[]> = {
  [FIRST_REQUEST]: ['agent', 'prompt', 'weights', 'context', 'output limit', 'auxiliary model'],
  'agent version': ['agent'],
  'agent settings': ['agent'],
  image: ['environment'],
  'engine build': ['engine', 'build'],
  'engine package': ['engine', 'build'],
  'GPU share': SERVING.filter((respect) => respect !== 'build'),
  'GPU share of the auxiliary': ['auxiliary model'],
  'GPU backend': ['engine', 'engine arguments'],
  'engine flags': SERVING,
  'engine context': SERVING,
  weights: ['weights', 'engine'],
  limits: ['wall limit', 'turn limit', 'other limits'],
};

function respectsOf(spec: FrozenSpec, arm: Arm): Record<string, unknown> {
  const model = resolveModel(spec, arm.model, null);
  const { wallMs, turns, ...otherLimits } = resolveLimits(spec, arm.variant);
  const variant = named(spec.variants, arm.variant);
  return {
    weights: [model.id, model.weights?.hash],
    engine: model.engine,
    context: model.context,
    'output limit': model.maxOutput,
    sampler: [model.sampler, model.enforce],
    'engine arguments': model.args,
    offload: model.offload,
    build: model.build,
    'auxiliary model': model.auxiliary,
    agent: withoutLabels(named(spec.agents, arm.agent)),
    prompt: [variant.promptPrefix, variant.promptSuffix, Object.values(variant.replacements ?? {})],
    'reasoning effort': variant.reasoningEffort,
    'thinking budget': variant.thinkingBudget,
    feedback: [variant.feedbackTurns || null, variant.feedbackOutput ?? false],
    environment: spec.tasks.some(({ hasImage }) => hasImage) && spec.environment,
    'wall limit': wallMs,
    'turn limit': turns,
    'other limits': otherLimits,
    scoring: [spec.findings, spec.onLimit, spec.onEngineFault, spec.onGuardStop],
  };
}

function declaredDifferences([left, right]: [Side, Side], { baseline, candidate }: Pair): string[] {
  const ours = respectsOf(left.spec, baseline);
  const theirs = respectsOf(right.spec, candidate);
  return Object.keys(ours).filter((respect) => hashOf([ours[respect]]) !== hashOf([theirs[respect]]));
}

/** Of the pairs on one hardware, the first with each two traits that are not the same. */
function listUnlikeTraits(pairs: Pair[]): Pair[] {
  const seen = new Map<unknown, Set<unknown>>();
  return pairs.filter(({ baseline, candidate }) => {
    if (baseline.hardware !== candidate.hardware || baseline.traits === candidate.traits) return false;
    const partners = getOrCreate(seen, baseline.traits, () => new Set());
    return !partners.has(candidate.traits) && partners.add(candidate.traits);
  });
}

/** The sides differ in more than one declared respect, or in one that nobody declared. */
export function confoundWarnings(sides: [Side, Side], pairs: Pair[]): Warning[] {
  const confounded = new Set<string>();
  const drifted = new Map<string, string>();
  const keyAfter = onceForEachArm((baseline) =>
    onceForEachArm((candidate) => `${armKey(baseline)}/${armKey(candidate)}`),
  );
  for (const alike of groupBy(pairs, ({ baseline, candidate }) => keyAfter(baseline)(candidate)).values()) {
    const declared = declaredDifferences(sides, alike[0] as Pair);
    if (declared.length > 1) for (const respect of declared) confounded.add(respect);
    for (const { baseline, candidate } of listUnlikeTraits(alike)) {
      for (const [respect, values] of differencesAmong([baseline, candidate]))
        if (!drifted.has(respect) && !EXPLAINED_BY[respect]?.some((cause) => declared.includes(cause)))
          drifted.set(respect, `${respect} (${values})`);
    }
  }
  const several = `The sides differ in ${[...confounded].join(', ')}. Any of these may have made the difference.`;
  const undeclared = `The sides differ in what their specs do not declare: ${[...drifted.values()].join('; ')}.`;
  return [
    ...(confounded.size > 0 ? [{ code: 'CONFOUNDED', message: several }] : []),
    ...(drifted.size > 0 ? [{ code: 'PROTOCOL_DRIFT', message: undeclared }] : []),
  ];
}
