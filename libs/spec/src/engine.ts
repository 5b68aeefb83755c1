import { z } from 'zod';
import { section } from './parse.js';
import { byKind, command, duration, positiveDuration, text, word } from './values.js';

const timeouts = {
  loadTimeout: positiveDuration
    .prefault('15m')
    .describe('How long a model may take to answer its first request.'),
  probeTimeout: positiveDuration
    .prefault('5m')
    .describe('How long a loaded model may take to answer a probe.'),
};

export const engineSchema = byKind(
  z.discriminatedUnion(
    'kind',
    [
      section({
        kind: z.literal('llama.cpp'),
        program: text.default('llama-server').describe('A path, or a name on PATH.'),
        models: text.default('.').describe('The folder that model ids are relative to.'),
        args: z.array(word).default([]),
        ...timeouts,
      }),
      section({
        kind: z.literal('command'),
        start: command.describe('May use ${MODEL}, ${PORT} and ${CONTEXT}.'),
        folder: text.default('.').describe('The folder that it starts in.'),
        ...timeouts,
      }),
      section({
        kind: z.literal('openai'),
        url: z
          .url({ protocol: /^https?$/, error: 'expected an http or https address', abort: true })
          .refine((url) => !new URL(url).password, 'give the key through apiKeyEnv, not in the address'),
        apiKeyEnv: z
          .string()
          .regex(/^[A-Za-z_]\w*$/, "expected an environment variable's name, not the key itself")
          .optional(),
        ...timeouts,
      }),
      section({
        kind: z.literal('scripted'),
        scripts: text.optional().describe('The folder of model scripts. Default: the bundled examples.'),
        loadTime: duration.prefault('0s'),
        tokensPerSecond: z.number().positive().default(2000),
        ...timeouts,
      }),
    ],
    { error: 'expected an engine whose kind is llama.cpp, command, openai or scripted' },
  ),
);

export type EngineSpec = z.output<typeof engineSchema>;
