import { armKey, type ArmFilter, hashOf, pairingKey, selectArms } from '#libs/spec';
import { isScored, type TrialRow } from './rows.js';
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

export type Leeway = ('hardware' | 'tools')[];

const keyedOnce = new WeakMap<Side, Map<string, TrialRow>>();

/** The side's trials, by all that a trial shares with its partner. */
export function keyedTrials(side: Side): Map<string, TrialRow> {
  const known = keyedOnce.get(side);
  if (known) return known;
  const { spec, rows, filter } = side;
  const keys = new Map(selectArms(spec, filter).map((arm) => [armKey(arm), pairingKey(spec, filter, arm)]));
  const keyed = new Map<string, TrialRow>();
  for (const row of rows) {
    const key = keys.get(armKey(row));
    if (key) keyed.set(`${row.task}/${String(row.repetition).padStart(9)}/${row.plannedNode}/${key}`, row);
  }
  keyedOnce.set(side, keyed);
  return keyed;
}

function unscored(name: string, row: TrialRow | null): string[] {
  if (!row) return [`the ${name} has no such trial`];
  return isScored(row) ? [] : [`the ${name} is ${row.status}`];
}

/** By agent. */
type DeclaredTools = Map<string, { kind: string; permissions: string }>;

function declaredTools({ spec }: Side): DeclaredTools {
  return new Map(
    Object.entries(spec.agents).map(([name, agent]) => [
      name,
      { kind: agent.kind, permissions: hashOf(('tools' in agent && agent.tools) || {}) },
    ]),
  );
}

function unlike(
  { baseline, candidate }: Pair,
  tools: [DeclaredTools, DeclaredTools],
  mayDiffer: Leeway,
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
  const [ours, theirs] = [tools[0].get(baseline.agent), tools[1].get(candidate.agent)];
  if (mayDiffer.includes('tools') || !ours || ours.kind !== theirs?.kind || ours.kind === 'command')
    return null;
  const [offered, otherOffered] = [baseline.traits?.tools, candidate.traits?.tools];
  return (offered && otherOffered && offered !== otherOffered) || ours.permissions !== theirs.permissions
    ? `both use ${ours.kind}, with different tool schemas or permissions`
    : null;
}

/** Every planned pair, in an order that the rows' own does not change. */
export function pairUp(sides: [Side, Side], mayDiffer: Leeway): { valid: Pair[]; invalid: InvalidPair[] } {
  const [left, right] = [keyedTrials(sides[0]), keyedTrials(sides[1])];
  const [hashes, otherHashes] = sides.map(
    ({ spec }) => new Map(spec.tasks.map(({ name, hash }) => [name, hash])),
  );
  const tools: [DeclaredTools, DeclaredTools] = [declaredTools(sides[0]), declaredTools(sides[1])];
  const [valid, invalid]: [Pair[], InvalidPair[]] = [[], []];
  for (const key of [...new Set([...left.keys(), ...right.keys()])].sort()) {
    const [baseline = null, candidate = null] = [left.get(key), right.get(key)];
    const { task, repetition } = (baseline ?? candidate) as TrialRow;
    const pair = { task, repetition, baseline, candidate };
    // An imported task has no hash.
    const [hash, otherHash] = [hashes?.get(task), otherHashes?.get(task)];
    const reason =
      [...unscored('baseline', baseline), ...unscored('candidate', candidate)].join(', and ') ||
      (hash && otherHash && hash !== otherHash
        ? 'they are graded by different versions of the task'
        : unlike(pair as Pair, tools, mayDiffer));
    if (reason) invalid.push({ ...pair, reason });
    else valid.push(pair as Pair);
  }
  return { valid, invalid };
}
