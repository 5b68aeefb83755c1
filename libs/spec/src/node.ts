import { z } from 'zod';
import { engineSchema } from './engine.js';
import { section } from './parse.js';
import { choice, labels, name, unsupported } from './values.js';

export const nodeName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,62}$/,
    'a node name has up to 63 letters, digits, dots, dashes and underscores',
  );

export const roles = z.array(choice(['run', 'grade'])).min(1);

export const nodeSchema = section({
  name: nodeName,
  hardware: name.optional().describe('Nodes with one value count as alike. Default: detected.'),
  labels,
  roles: roles.default(['run', 'grade']),
  slots: z.int().min(1).max(64).default(1),
  gradeAlongside: z.boolean().default(true),
  engines: z.record(name, engineSchema).default({}),
  guard: unsupported('the resource guard'),
});

export type NodeSpec = z.output<typeof nodeSchema>;
export type NodeRole = NodeSpec['roles'][number];
