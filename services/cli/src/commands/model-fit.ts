import type { Fit, MemoryNeed } from '#libs/core/protocol';
import { isHubId, parseValue, positiveTokens, describeBytes } from '#libs/core/spec';
import type { OverlapAdvice } from '#libs/scheduling/placement';
import { connect } from '../connect.js';
import { describeOverlap, describeRoom, FIT, OVERLAP_ADVICE } from '../fit-text.js';
import { readHubAccess } from '../pulls.js';
import { printResult, table } from '../terminal.js';

const BASES = { header: 'the header', load: 'a real load', rough: 'a guess at its cache' };

export interface FitOptions {
  context: string;
  args?: string;
  json?: boolean;
}

type NodeFit = Fit & {
  node: string;
  hardware: string;
  engine: string | null;
  overlapAdvice: OverlapAdvice | null;
};

const count = (tokens: number): string => tokens.toLocaleString('en');

function describeLargest({ largestContext, slots }: MemoryNeed, trainedContext: number | null): string {
  if (largestContext === null) return 'none';
  const notes = [
    largestContext === trainedContext && 'all that it has',
    slots > 1 && `each of ${slots} slots`,
  ];
  return [count(largestContext), ...notes].filter(Boolean).join(', ');
}

function rowOf({ node, hardware, engine, memory, trainedContext }: NodeFit): string[] {
  const sizes = memory
    ? [
        describeRoom(memory),
        describeLargest(memory, trainedContext),
        describeBytes(memory.totalBytes),
        BASES[memory.basis],
      ]
    : ['', '', '', ''];
  return [node, hardware, engine ?? '', ...sizes];
}

function describeModel(id: string, fits: NodeFit[]): string[] {
  const { trainedContext } = fits.find((fit) => fit.trainedContext !== null) ?? {};
  return [
    ...(trainedContext ? [`${id} was trained for a context of ${count(trainedContext)}.`] : []),
    ...(fits.some(({ takesTools }) => takesTools === false)
      ? ['Its chat template has no tools, so it cannot call any. The agent kind aider needs none.']
      : []),
  ];
}

export async function fitModel(id: string, options: FitOptions): Promise<void> {
  const context = parseValue(positiveTokens, options.context, '--context');
  const args = options.args?.split(/\s+/).filter(Boolean) ?? [];
  const { modelFit } = await (
    await connect()
  ).graphql.query({
    modelFit: {
      __args: { id, context, args, ...(isHubId(id) && { hub: readHubAccess() }) },
      ...FIT,
      hardware: true,
      engine: true,
      overlapAdvice: OVERLAP_ADVICE,
    },
  });
  const fits = modelFit as NodeFit[];
  const head = [
    'node',
    'hardware',
    'engine',
    'room',
    'largest context',
    `needs at ${count(context)}`,
    'from',
  ];
  const lines = [
    ...describeModel(id, fits),
    fits.length > 0
      ? table(head, fits.map(rowOf))
      : 'The farm has no node that runs models. Start one with `trialfarm up`.',
    ...fits
      .filter(({ verdict }) => verdict !== 'FITS')
      .map(({ node, reason }) => `${node}: ${reason ?? 'Its engine runs elsewhere, or may leave the GPU.'}`),
    ...new Set(fits.flatMap(({ overlapAdvice }) => (overlapAdvice ? describeOverlap(overlapAdvice) : []))),
  ];
  printResult(options, { id, context, nodes: fits }, lines.join('\n'));
}
