import { z } from 'zod';
import { decisions } from './decision.js';
import { counters, severities } from './findings.js';
import { modelSchema } from './model.js';
import { section } from './parse.js';
import {
  byKind,
  choice,
  command,
  distinctNames,
  factorLabels,
  labels,
  name,
  tokens,
  positiveDuration,
  share,
  size,
  text,
  unsupported,
  word,
} from './values.js';

export const DEFAULT_OPENCODE_VERSION = '1.19.5';
export const MAX_TASKS = 10_000;

export const agentSchema = byKind(
  z.discriminatedUnion(
    'kind',
    [
      section({
        kind: z.literal('opencode'),
        version: word
          .pipe(z.string().regex(/^\d+\.\d+\.\d+$/, 'expected an exact version, such as 1.19.5'))
          .default(DEFAULT_OPENCODE_VERSION),
      }),
      section({ kind: z.literal('command'), command }),
      section({ kind: z.literal('reference') }),
      section({ kind: z.literal('noop') }),
    ],
    { error: 'expected an agent whose kind is opencode, command, reference or noop' },
  ),
);

export const variantSchema = z.preprocess(
  (value) => value ?? {},
  section({
    promptSuffix: text.max(100_000).optional().describe('Added to the prompt, after a blank line.'),
    feedbackTurns: unsupported('feedback turns'),
    labels: factorLabels,
  }),
);

const tiers = z
  .array(section({ name, atLeast: share }))
  .max(100)
  .superRefine(distinctNames);

const inlineTask = section({ name, files: z.record(z.string(), z.string()) });

const listedTask = z.union([text.min(1), inlineTask], {
  error: 'expected a task folder or name, or {name, files} with a text for each path',
});

/** The well-formed entries of `tasks` by their index, so that they are checked even if the rest is wrong. */
export function listedTasks(spec: unknown): [number, string | InlineTask][] {
  const entries = z.object({ tasks: z.array(z.unknown()).max(MAX_TASKS) }).safeParse(spec).data?.tasks ?? [];
  return entries.flatMap((entry, index) => {
    const { data } = listedTask.safeParse(entry);
    return data ? [[index, data] as [number, string | InlineTask]] : [];
  });
}

function named<Value extends z.ZodType>(value: Value): z.ZodRecord<typeof name, Value> {
  return z.record(name, value).refine((entries) => Object.keys(entries).length > 0, 'name at least one');
}

export const limitsSchema = section({
  wall: positiveDuration.prefault('20m'),
  turns: z.int().positive().default(100).describe('Answered model requests.'),
  memory: size.prefault('4GiB'),
  idle: positiveDuration.prefault('5m').describe('With no output, CPU use, request or open tool call.'),
  repeats: z.int().min(2).optional().describe('Identical calls in a row, with identical results.'),
}).transform(({ wall, turns, memory, idle, repeats }) => ({
  wallMs: wall,
  turns,
  memoryBytes: memory,
  idleMs: idle,
  repeats: repeats ?? null,
}));

const preflight = section({
  context: choice(['stop', 'warn']).default('stop'),
  agents: choice(['stop', 'warn', 'skip']).default('stop'),
  tasks: choice(['stop', 'warn', 'skip']).default('stop'),
}).describe('What a fatal problem does, for each kind of check.');

export const experimentSchema = section({
  name,
  tasks: z.array(listedTask).min(1, 'name at least one task').max(MAX_TASKS),
  models: named(modelSchema),
  agents: named(agentSchema),
  variants: named(variantSchema).prefault({ default: {} }),
  repetitions: z.int().min(1).default(1),
  seed: z.int32().default(1).describe('Seeds the order of the trials in each block, and the bootstrap.'),
  limits: limitsSchema.prefault({}),
  minContext: tokens.prefault('16k').describe('Preflight stops a model with less.'),
  preflight: preflight.prefault({}),
  findings: severities,
  counters,
  onLimit: choice(['reject', 'score'])
    .default('reject')
    .describe('Whether passing work left at a limit is accepted.'),
  retries: z
    .int()
    .min(0)
    .max(100)
    .default(2)
    .describe('Further tries after an engine fault or a guard stop.'),
  onEngineFault: choice(['retry', 'score']).default('retry'),
  onGuardStop: choice(['retry', 'score']).default('retry'),
  nodes: section({ names: z.array(name).min(1).optional(), labels }).prefault({}),
  placement: choice(['like', 'any', 'each']).default('like'),
  priority: z.int32().default(0).describe('Higher goes first.'),
  environment: choice(['image', 'host']).default('image'),
  tiers: tiers.default([]),
  patience: positiveDuration.prefault('30m').describe('How long work waits for a node that is away.'),
  review: unsupported('review'),
  decisions,
});

export type ExperimentSpec = z.output<typeof experimentSchema>;
export type InlineTask = z.output<typeof inlineTask>;
export type AgentSpec = z.output<typeof agentSchema>;
export type Limits = ExperimentSpec['limits'];
export type Tier = ExperimentSpec['tiers'][number];
