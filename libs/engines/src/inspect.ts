import { z } from 'zod';
import type { Upstream } from '#libs/gateway';
import { quickApi, rootOf } from './api.js';
import { loadedModels } from './ollama-api.js';
import { askOnce } from './probe.js';

const SAMPLE =
  'function total(items) {\n  // Add up the price of every item in the order.\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n';

const tokens = z.int().positive().optional().catch(undefined);
const propsSchema = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const listSchema = z.object({ data: z.array(z.object({ id: z.string(), max_model_len: tokens })) });

/** Asks a server that the farm did not configure, in the words of Ollama, llama.cpp and vLLM. The model must be loaded. */
export async function askContext({ baseUrl, apiKey }: Upstream, model: string): Promise<number | null> {
  const api = quickApi(rootOf(baseUrl), apiKey);
  const questions = [
    async (): Promise<number | undefined> =>
      (await loadedModels(api)).find(({ name }) => name === model || name === `${model}:latest`)
        ?.context_length,
    async (): Promise<number | undefined> =>
      (await api.ask('/props', propsSchema)).default_generation_settings.n_ctx,
    async (): Promise<number | undefined> =>
      (await api.ask('/v1/models', listSchema)).data.find(({ id }) => id === model)?.max_model_len,
  ];
  const answers = await Promise.all(questions.map((ask) => ask().catch(() => undefined)));
  return answers.find(Boolean) ?? null;
}

/** From two short prompts, so that the chat template cancels out. Null if the engine reports no tokens. */
export async function measureCharsPerToken(
  upstream: Upstream,
  model: string,
  signal: AbortSignal,
): Promise<number | null> {
  const tokensOf = async (text: string): Promise<number> =>
    (await askOnce(upstream, model, text, signal)).usage?.promptTokens ?? NaN;
  const [short, long] = [await tokensOf(SAMPLE), await tokensOf(SAMPLE.repeat(3))];
  return long > short ? (2 * SAMPLE.length) / (long - short) : null;
}
