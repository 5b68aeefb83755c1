import type { StartEngine } from './engine.js';

/** A server that someone else runs. */
export const connectOpenAi: StartEngine<'openai'> = async (engine, model) => {
  if (model.args.length > 0) throw new Error('the model has args, which a server at a URL cannot take');
  const apiKey = engine.apiKeyEnv ? process.env[engine.apiKeyEnv]?.trim() : null;
  if (engine.apiKeyEnv && !apiKey)
    throw new Error(`${engine.apiKeyEnv} is not set in the node's environment`);
  return {
    baseUrl: engine.url,
    apiKey: apiKey ?? null,
    context: null,
    build: null,
    argv: null,
    logFile: null,
    died: new AbortController().signal,
    stop: async () => undefined,
  };
};
