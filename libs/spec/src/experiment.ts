import { z } from 'zod';
import { section } from './parse.js';
import {
  byKind,
  choice,
  command,
  distinctNames,
  labels,
  name,
  nodeName,
  positiveDuration,
  share,
  size,
  text,
  unsupported,
  word,
} from './values.js';

export const DEFAULT_OPENCODE_VERSION = '1.19.5';
export const MAX_TASKS = 10_000;

export const BUILT_IN_FACTORS = ['model', 'agent', 'variant', 'task', 'tag', 'node', 'hardware'] as const;

const factorLabels = labels.refine(
  (given) => !BUILT_IN_FACTORS.some((factor) => factor in given),
  `a label cannot be named after a built-in factor (${BUILT_IN_FACTORS.join(', ')})`,
);

const modelId = text.min(1).max(1000).describe("The model's file or name, as that engine knows it.");
const engineName = name.describe("An engine's name in a node file.");
const engineArgs = z.array(word).describe("Added to the engine's command line.");

const servingKeys = {
  id: modelId,
  context: z.int().positive().optional().describe('Tokens, for each slot.'),
  maxOutput: z.int().positive().optional().describe('Tokens, for each reply.'),
  sampler: section({
    temperature: z.number().min(0).optional(),
    top_p: z.number().min(0).max(1).optional(),
    top_k: z.int().optional(),
    min_p: z.number().min(0).max(1).optional(),
    typical_p: z.number().min(0).max(1).optional(),
    repeat_penalty: z.number().optional(),
    repetition_penalty: z.number().optional(),
    presence_penalty: z.number().optional(),
    frequency_penalty: z.number().optional(),
    seed: z.int().optional(),
  }).default({}),
  args: engineArgs.default([]),
};

const auxiliary = section({ engine: engineName.optional(), ...servingKeys }).describe(
  "A second model, kept warm beside this one. Its engine defaults to this one's.",
);

const onOneNode = section({
  engine: engineName.optional(),
  id: modelId.optional(),
  args: engineArgs.optional(),
  auxiliary: auxiliary.optional(),
});

const model = section({
  engine: engineName,
  ...servingKeys,
  auxiliary: auxiliary.optional(),
  perNode: z.record(nodeName, onOneNode).default({}).describe('What differs on a node, by its name.'),
  labels: factorLabels,
}).refine(
  (given) =>
    [{}, ...Object.values(given.perNode)]
      .map((differences) => ({ ...given, ...differences }))
      .every(({ id, auxiliary }) => id !== auxiliary?.id),
  { path: ['auxiliary', 'id'], error: "must differ from the model's id, since a request chooses by it" },
);

const agent = byKind(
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

const variant = z.preprocess(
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

export const experimentSchema = section({
  name,
  tasks: z.array(listedTask).min(1, 'name at least one task').max(MAX_TASKS),
  models: named(model),
  agents: named(agent),
  variants: named(variant).prefault({ default: {} }),
  repetitions: z.int().min(1).default(1),
  seed: z.int32().default(1).describe('Seeds the order of the trials in each block.'),
  limits: section({
    wall: positiveDuration.prefault('20m'),
    turns: z.int().positive().default(100).describe('Answered model requests.'),
    memory: size.prefault('4GiB'),
  })
    .transform(({ wall, turns, memory }) => ({ wallMs: wall, turns, memoryBytes: memory }))
    .prefault({}),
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
  decisions: unsupported('decision rules'),
});

export type ExperimentSpec = z.output<typeof experimentSchema>;
export type InlineTask = z.output<typeof inlineTask>;
export type ModelSpec = z.output<typeof model>;
export type AgentSpec = z.output<typeof agent>;
export type Limits = ExperimentSpec['limits'];
export type Tier = ExperimentSpec['tiers'][number];
