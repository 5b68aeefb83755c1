import { getOrCreate } from '#libs/core/collections';
import { areSharesAlike } from '#libs/core/protocol';
import {
  armKey,
  type ArmFilter,
  computeWarmKey,
  type FrozenSpec,
  hashOf,
  pairingKey,
  resolveModel,
  selectArms,
} from '#libs/core/spec';
import { byTask, isScored, onceForEachArm, type TrialRow } from './rows.js';
import type { Context } from './warnings.js';

/** One side of a comparison. */
export interface Side extends Context {
  /** The whole experiment's. */
  rows: TrialRow[];
  filter: ArmFilter;
}

export interface Pair {
  task: string;
  repetition: number;
  baseline: TrialRow;
  candidate: TrialRow;
}

export interface InvalidPair extends Pick<Pair, 'task' | 'repetition'> {
  baseline: TrialRow | null;
  candidate: TrialRow | null;
  reason: string;
}

export type AllowedDifferences = ('hardware' | 'tools')[];

/** A side's trials, with all that each shares with its partner besides task and repetition. */
interface Selection {
  trials: TrialRow[];
  /** Empty for a trial of another arm. */
  keyOf: (row: TrialRow) => string;
  /** The key of all its arms, if they have the same. */
  soleKey: string | undefined;
}

const selections = new WeakMap<Side, Selection>();

function selectionOf(side: Side): Selection {
  return getOrCreate(selections, side, () => {
    const { spec, rows, filter } = side;
    const keys = new Map(selectArms(spec, filter).map((arm) => [armKey(arm), pairingKey(spec, filter, arm)]));
    const keyOf = onceForEachArm((row) => keys.get(armKey(row)) ?? '');
    const [first, ...others] = new Set(keys.values());
    return { trials: rows.filter(keyOf), keyOf, soleKey: others.length === 0 ? first : undefined };
  });
}

export function trialsOf(side: Side): TrialRow[] {
  return selectionOf(side).trials;
}

function compareTexts(a: string | null, b: string | null): number {
  return a === b ? 0 : String(a) < String(b) ? -1 : 1;
}

function orderWithinTask(a: TrialRow, ours: Selection, b: TrialRow, theirs: Selection): number {
  return (
    a.repetition - b.repetition ||
    compareTexts(a.plannedNode, b.plannedNode) ||
    (ours.soleKey !== undefined && ours.soleKey === theirs.soleKey
      ? 0
      : compareTexts(ours.keyOf(a), theirs.keyOf(b)))
  );
}

function sortTrials(selection: Selection): TrialRow[] {
  const sorted: TrialRow[] = [];
  const order = (a: TrialRow, b: TrialRow): number => orderWithinTask(a, selection, b, selection);
  for (const [, own] of byTask(selection.trials)) {
    own.sort(order).forEach((row, place) => {
      const next = own[place + 1];
      // A trial has one partner at most.
      if (!next || order(row, next) !== 0) sorted.push(row);
    });
  }
  return sorted;
}

/** Gives `visit` each trial with its partner, or with null. */
function visitPartners(
  sides: [Side, Side],
  visit: (baseline: TrialRow | null, candidate: TrialRow | null) => void,
): void {
  const ours = selectionOf(sides[0]);
  const theirs = selectionOf(sides[1]);
  const baselines = sortTrials(ours);
  const candidates = sortTrials(theirs);
  for (let left = 0, right = 0; left < baselines.length || right < candidates.length;) {
    const baseline = baselines[left] ?? null;
    const candidate = candidates[right] ?? null;
    const order =
      baseline && candidate
        ? compareTexts(baseline.task, candidate.task) || orderWithinTask(baseline, ours, candidate, theirs)
        : Number(!baseline) - Number(!candidate);
    visit(order <= 0 ? baseline : null, order >= 0 ? candidate : null);
    if (order <= 0) left++;
    if (order >= 0) right++;
  }
}

function unscored(name: string, row: TrialRow | null): string[] {
  if (!row) return [`the ${name} has no such trial`];
  return isScored(row) ? [] : [`the ${name} is ${row.status}`];
}

/** By agent. */
type DeclaredTools = Map<string, { kind: string; permissions: string }>;

interface Declared {
  tools: DeclaredTools;
  /** By task. */
  hashes: Map<string, string>;
}

const declarations = new WeakMap<FrozenSpec, Declared>();

function readDeclared({ spec }: Side): Declared {
  return getOrCreate(declarations, spec, () => ({
    tools: new Map(
      Object.entries(spec.agents).map(([name, agent]) => [
        name,
        { kind: agent.kind, permissions: hashOf(('tools' in agent && agent.tools) || {}) },
      ]),
    ),
    hashes: new Map(spec.tasks.map(({ name, hash }) => [name, hash])),
  }));
}

/** Two models may well differ in their share on the GPU. One model, loaded by the same keys, is as if on other hardware. */
function unlikeShares({ baseline, candidate }: Pair, [left, right]: [Side, Side]): string | null {
  const [ours, theirs] = [baseline.traits?.gpuShare, candidate.traits?.gpuShare];
  if (ours === undefined || theirs === undefined || areSharesAlike(ours, theirs)) return null;
  const keyOf = ({ spec }: Side, { model }: TrialRow): string =>
    computeWarmKey(resolveModel(spec, model, null));
  return keyOf(left, baseline) === keyOf(right, candidate)
    ? `they ran with unlike shares of the model on the GPU: ${Math.round(100 * ours)}% and ${Math.round(100 * theirs)}%`
    : null;
}

function unlike(
  { baseline, candidate }: Pair,
  tools: [DeclaredTools, DeclaredTools],
  mayDiffer: AllowedDifferences,
): string | null {
  const isRemote = baseline.traits?.remote && candidate.traits?.remote;
  if (
    !mayDiffer.includes('hardware') &&
    !isRemote &&
    baseline.hardware &&
    candidate.hardware &&
    baseline.hardware !== candidate.hardware
  )
    return `they ran on unlike hardware: ${baseline.hardware} and ${candidate.hardware}`;
  const ours = tools[0].get(baseline.agent);
  const theirs = tools[1].get(candidate.agent);
  if (mayDiffer.includes('tools') || !ours || ours.kind !== theirs?.kind || ours.kind === 'command')
    return null;
  const offered = baseline.traits?.tools;
  const otherOffered = candidate.traits?.tools;
  return (offered && otherOffered && offered !== otherOffered) || ours.permissions !== theirs.permissions
    ? `both use ${ours.kind}, with different tool schemas or permissions`
    : null;
}

/** Every planned pair, in an order that the rows' own does not change. */
export function pairUp(
  sides: [Side, Side],
  mayDiffer: AllowedDifferences,
): { valid: Pair[]; invalid: InvalidPair[] } {
  const ours = readDeclared(sides[0]);
  const theirs = readDeclared(sides[1]);
  const tools: [DeclaredTools, DeclaredTools] = [ours.tools, theirs.tools];
  const areVersionsUnlike = (task: string): boolean => {
    // An imported task has no hash.
    const hash = ours.hashes.get(task);
    const otherHash = theirs.hashes.get(task);
    return Boolean(hash && otherHash && hash !== otherHash);
  };
  const valid: Pair[] = [];
  const invalid: InvalidPair[] = [];
  visitPartners(sides, (baseline, candidate) => {
    const { task, repetition } = (baseline ?? candidate) as TrialRow;
    const pair = { task, repetition, baseline, candidate };
    const reason = !(baseline && candidate && isScored(baseline) && isScored(candidate))
      ? [...unscored('baseline', baseline), ...unscored('candidate', candidate)].join(', and ')
      : ours !== theirs && areVersionsUnlike(task)
        ? 'they are graded by different versions of the task'
        : (unlike(pair as Pair, tools, mayDiffer) ??
          (mayDiffer.includes('hardware') ? null : unlikeShares(pair as Pair, sides)));
    if (reason) invalid.push({ ...pair, reason });
    else valid.push(pair as Pair);
  });
  return { valid, invalid };
}
