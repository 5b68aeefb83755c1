import { z } from 'zod';
import { engineSchema } from './engine.js';
import { guardSchema, hoursSchema } from './guard.js';
import { section } from './parse.js';
import { choice, labels, name, nodeName, size } from './values.js';

export const roles = z.array(choice(['run', 'grade'])).min(1);

/** The nodes that an experiment, or its review, may use. */
export const nodeFilterSchema = section({
  names: z.array(name).min(1).optional().describe('Only the nodes with these names.'),
  labels: labels.describe('Only the nodes that have all of these labels.'),
}).prefault({});

export const MAX_OVERLAP = 8;

export const nodeSchema = section({
  name: nodeName.describe("The node's name: up to 63 letters, digits, dots, dashes and underscores."),
  hardware: name
    .optional()
    .describe("Nodes with the same value count as alike. Default: the GPU's name, or else the processor's."),
  labels: labels.describe('An experiment can choose its nodes by these.'),
  roles: roles
    .default(['run', 'grade'])
    .describe('`run` runs agents. `grade` runs checks, and so gets hidden tests.'),
  slots: z
    .int()
    .min(1)
    .max(64)
    .default(1)
    .describe('How many attempts run at once. All use one model, and each gets the full declared context.'),
  overlap: z
    .int()
    .min(1)
    .max(MAX_OVERLAP)
    .default(1)
    .describe(
      'How many attempts [take turns](../guides/overlap-attempts.md) at the engine, so that it works for one while the others run their tools. Each needs the memory for a context of its own. It needs `slots: 1`.',
    ),
  gradeAlongside: z
    .boolean()
    .default(true)
    .describe(
      'Saving and grading finished work may overlap the next attempt. With `false`, the next attempt waits until the workspace is saved, and grading waits for a free slot.',
    ),
  engines: z
    .record(name, engineSchema)
    .default({})
    .describe('The model servers of this node, by the names that experiments use.'),
  weightsCache: size
    .prefault('200GiB')
    .describe('The most disk space that pushed weights may take on this node.'),
  hours: hoursSchema.optional(),
  guard: guardSchema.describe('When the resource guard stops an attempt, or starts none.'),
}).refine(({ slots, overlap }) => slots === 1 || overlap === 1, {
  path: ['overlap'],
  error: 'it needs "slots: 1", since the engine must work for one attempt at a time',
});

export type NodeSpec = z.output<typeof nodeSchema>;
export type NodeRole = NodeSpec['roles'][number];

/** The environment variables that hold its engines' keys. */
export function listKeyVariables({ engines }: NodeSpec): string[] {
  return Object.values(engines).flatMap((engine) => ('apiKeyEnv' in engine && engine.apiKeyEnv) || []);
}
