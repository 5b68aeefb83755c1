import { fields, type FieldsSelection, type SpeedRun } from '#libs/client/graphql';
import {
  describeLoad,
  listSpeedCells,
  listSpeedNotes,
  nameModelOnNode,
  nameSpeed,
  type ShownSpeed,
  SPEED_COLUMNS,
} from '#libs/reports/words';
import { table } from './terminal.js';

export const SPEED = {
  ...fields('node', 'hardware', 'models', 'modelId', 'weights', 'settings', 'engineKind', 'engineBuild'),
  ...fields('context', 'scripted', 'loadMs', 'measuredAt'),
  offload: { __scalar: true, devices: true },
  points: {
    ...fields('depth', 'promptTokens', 'samples', 'prefillPerSecond', 'decodePerSecond', 'prefillSpread'),
    ...fields('decodeSpread', 'firstTokenMs', 'timedBy', 'peakVramBytes', 'meanPowerWatts', 'notes'),
  },
};

export const SPEED_RUN = {
  ...fields('id', 'finished', 'repetitions', 'warnings'),
  jobs: { ...fields('node', 'models', 'modelId', 'depths', 'state', 'reason', 'samples'), speeds: SPEED },
};

export type RunSnapshot = FieldsSelection<SpeedRun, typeof SPEED_RUN>;
type Job = RunSnapshot['jobs'][number];

export function renderSpeed(speed: ShownSpeed): string {
  return [
    nameSpeed(speed),
    describeLoad(speed),
    table(
      SPEED_COLUMNS.map((title) => title.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())),
      speed.points.map(listSpeedCells),
    ),
    ...listSpeedNotes(speed),
  ].join('\n');
}

/** Empty for a job that has ended as it should. */
export function describeJob(job: Job): string {
  const { state, reason } = job;
  if (state === 'DONE' || state === 'RUNNING' || state === 'WAITING')
    return reason ? `${nameModelOnNode(job)}: ${reason}` : '';
  return `${nameModelOnNode(job)}: ${state}${reason ? `. ${reason}` : ''}`;
}

/** A line for each depth that has all its samples. */
export function describeDepths({ speeds }: Job, repetitions: number): string[] {
  return speeds.flatMap((speed) =>
    speed.points
      .filter(({ samples }) => samples === repetitions)
      .map(listSpeedCells)
      .map(
        ([prompt, prefill, decode]) =>
          `${nameSpeed(speed)}: at ${prompt} tokens, prefill ${prefill}/s, decode ${decode}/s`,
      ),
  );
}

export function renderRun({ jobs, warnings }: RunSnapshot): string {
  const problems = [...jobs.map(describeJob), ...warnings].filter(Boolean).join('\n');
  return [...jobs.flatMap(({ speeds }) => speeds.map(renderSpeed)), problems].filter(Boolean).join('\n\n');
}
