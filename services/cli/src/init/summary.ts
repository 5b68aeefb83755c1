import { describeBytes } from '#libs/core/spec';
import type { FoundEngine } from '#libs/engines/drivers';
import type { Room } from '#libs/engines/memory';
import { plural } from '#libs/reports/words';
import type { OverlapAdvice } from '#libs/scheduling/placement';
import { describeOverlap } from '../fit-text.js';
import type { Candidate } from './candidates.js';
import type { Choice, FirstAgent } from './choose.js';

const NO_TOOLS = 'it cannot call tools, since its chat template has none';
const WHY_AGENT: Record<FirstAgent, string> = {
  opencode: '',
  pi: ', whose short prompt suits a small context, or a machine without a GPU',
  aider: ', which needs no tools',
};

function line(label: string, text: string): string {
  return `${label.padEnd(12)}${text}`;
}

function describeEngine({
  name,
  engine: { kind, url, models: folder, program },
  models,
}: FoundEngine): string {
  const toInstall = kind === 'llama.cpp' && !program ? '; `trialfarm up` installs llama.cpp' : '';
  const place = url ?? folder ?? program;
  return line(
    'Engine',
    `${name}${place ? ` (${place})` : ''}, with ${plural(models.length, 'model')}${toInstall}`,
  );
}

function describeChosen({ id, context, shortBecause, takesTools }: Candidate): string {
  const why = shortBecause ? `, since ${shortBecause}` : '';
  return line(
    'Model',
    `${id}, with a context of ${context}${why}${takesTools === false ? `; ${NO_TOOLS}` : ''}`,
  );
}

function describePassedOver({ id, unfit, takesTools }: Candidate): string[] {
  const why = unfit ?? (takesTools === false ? NO_TOOLS : null);
  return why ? [line('Left out', `${id}: ${why}`)] : [];
}

export interface Found {
  hardware: string;
  room: Room | null;
  engines: FoundEngine[];
  /** Where GGUF files were looked for. */
  folders: string[];
  overlapAdvice: OverlapAdvice | null;
}

export function summarise(
  { hardware, room, engines, folders, overlapAdvice }: Found,
  choice: Choice,
): string[] {
  const memory =
    room && `, with ${describeBytes(room.freeBytes)} free for a model${room.gpus ? '' : ', and no GPU'}`;
  const isBare = engines.every(({ models }) => models.length === 0);
  return [
    line('Hardware', `${hardware}${memory ?? ''}`),
    ...engines.map(describeEngine),
    ...(isBare
      ? [
          line('', `GGUF files were looked for in ${folders.join(', ')}.`),
          line('', 'To look elsewhere, add --models DIR.'),
        ]
      : []),
    ...choice.passedOver.flatMap(describePassedOver),
    ...choice.models.map(describeChosen),
    ...(choice.downloadBytes > 0
      ? [
          line(
            '',
            `\`trialfarm run\` first downloads ${describeBytes(choice.downloadBytes)} from Hugging Face. To choose others, add --model ID.`,
          ),
        ]
      : []),
    line('Agent', `${choice.agent}${WHY_AGENT[choice.agent]}`),
    ...(overlapAdvice ? [line('Overlap', describeOverlap(overlapAdvice))] : []),
  ];
}
