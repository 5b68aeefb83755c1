import { z } from 'zod';
import { section } from './parse.js';
import { choice, distinctNames, name, positiveDuration, size, text, word } from './values.js';

const insideRepository = text
  .min(1)
  .refine(
    (path) => !path.startsWith('/') && !path.split('/').includes('..'),
    'must be a path inside the repository',
  );

const patterns = z
  .array(
    insideRepository
      .max(1000)
      .refine((pattern) => !pattern.startsWith('!'), 'a pattern cannot be negated')
      .refine((pattern) => !pattern.includes('\\'), 'write paths with / in place of \\'),
  )
  .max(1000);

const check = section({
  name,
  run: word.pipe(z.string().min(1)).describe("Runs through sh in the repository's root."),
  visible: z.boolean().default(false).describe('Runs without hidden/ laid on top.'),
  tier: choice(['core', 'detail', 'info']).default('core'),
  report: section({
    format: choice(['junit', 'tap', 'go-json', 'libtest']),
    path: insideRepository.optional().describe('Default: standard output.'),
  }).optional(),
  timeout: positiveDuration.prefault('300s'),
  memory: size.prefault('4GiB'),
}).transform(({ timeout, memory, ...rest }) => ({ ...rest, timeoutMs: timeout, memoryBytes: memory }));

export const taskSchema = section({
  name: name.optional().describe("Default: the folder's name."),
  tags: z.array(word.pipe(name)).max(100).default([]),
  submit: patterns.min(1).default(['**']).describe('Only these paths reach grading.'),
  protected: patterns.default([]).describe('Restored for grading. Editing one taints the trial.'),
  humanMinutes: z
    .number()
    .positive()
    .optional()
    .describe('How long it takes a person, for the time horizon.'),
  asks: section({
    changes: z.boolean().default(true),
    commit: z.boolean().optional(),
    readme: z.boolean().optional(),
  })
    .prefault({})
    .describe('What the prompt asks for. A commit and a README are otherwise guessed from its words.'),
  selfGraded: z
    .boolean()
    .optional()
    .describe(
      "Only the agent's own tests grade it. Default: it has no hidden/, solution/ or protected path.",
    ),
  toolchain: z.array(text).max(0, 'this version of Trialfarm does not support toolchains').default([]),
  checks: z
    .array(check)
    .max(100)
    .superRefine(distinctNames)
    .refine((checks) => checks.some(({ tier }) => tier === 'core'), 'needs at least one core check'),
});

export type TaskSpec = z.output<typeof taskSchema>;
export type CheckSpec = z.output<typeof check>;
export type Asks = TaskSpec['asks'];
