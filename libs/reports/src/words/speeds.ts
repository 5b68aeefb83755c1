// Measured speeds as text, for the terminal and the report alike.

import { describeOffload, type Offload, type Speed, type SpeedPoint } from '#libs/core/protocol';
import { describeBytes } from '#libs/core/spec';
import { count, duration, orDash } from './numbers.js';

export type ShownOffload = Omit<Offload, 'source' | 'backend'>;
type ShownPoint = Omit<SpeedPoint, 'timedBy'> & { timedBy: string };
/** As the ledger or the API gives it. */
export type ShownSpeed = Omit<Speed, 'warmKey' | 'measuredAt' | 'offload' | 'points'> & {
  offload: ShownOffload | null;
  points: ShownPoint[];
};

const NAMES_SHOWN = 3;
/** Samples that lie further apart were disturbed. */
const UNSTEADY_SPREAD = 0.2;

export const SPEED_COLUMNS = ['Prompt', 'Prefill/s', 'Decode/s', 'First token', 'VRAM', 'Power'];

export function nameModelOnNode({ models, node }: Pick<Speed, 'models' | 'node'>): string {
  const more = models.length > NAMES_SHOWN ? ` and ${models.length - NAMES_SHOWN} more` : '';
  return `${models.slice(0, NAMES_SHOWN).join(', ')}${more} on ${node}`;
}

export function nameSpeed(speed: ShownSpeed): string {
  return `${nameModelOnNode(speed)}${speed.scripted ? ' (scripted)' : ''}`;
}

/** What was served, and what its load took. */
export function describeLoad({
  modelId,
  hardware,
  engineKind,
  engineBuild,
  context,
  loadMs,
  offload,
}: ShownSpeed): string {
  const { gpuBytes = null, hostBytes = null } = offload ?? {};
  return [
    modelId,
    hardware,
    [engineKind, engineBuild].filter(Boolean).join(' '),
    context !== null && `context ${count(context)}`,
    `loads in ${duration(loadMs)}`,
    offload && describeOffload(offload),
    gpuBytes && `${describeBytes(gpuBytes)} of GPU memory`,
    hostBytes && `${describeBytes(hostBytes)} of host memory`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Under SPEED_COLUMNS. */
export function listSpeedCells(point: ShownPoint): string[] {
  return [
    count(point.promptTokens),
    orDash(point.prefillPerSecond, count),
    orDash(point.decodePerSecond, count),
    orDash(point.firstTokenMs, duration),
    orDash(point.peakVramBytes, describeBytes),
    orDash(point.meanPowerWatts, (watts) => `${Math.round(watts)} W`),
  ];
}

/** What a reader must know before trusting its figures. */
export function listSpeedNotes({ scripted, points }: ShownSpeed): string[] {
  const unsteady = points.filter(
    ({ prefillSpread, decodeSpread }) => Math.max(prefillSpread ?? 0, decodeSpread ?? 0) > UNSTEADY_SPREAD,
  );
  if (scripted) return ['A scripted model gave these figures. They say nothing of a real one.'];
  return [
    ...new Set(points.flatMap(({ notes }) => notes)),
    points.some(({ timedBy }) => timedBy === 'stream') &&
      'Timed from the stream, so prefill includes the way to the engine and back.',
    unsteady.length > 0 &&
      `At ${unsteady.map(({ promptTokens }) => count(promptTokens)).join(' and ')} tokens, the samples differ by over ${100 * UNSTEADY_SPREAD}%. Something else may have used the machine.`,
  ].filter((note) => note !== false);
}
