import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';
import { z } from 'zod';
import type { StartEngine } from './engine.js';
import { startServer } from './server-process.js';

const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: z.int() }),
  build_info: z.string().optional(),
});

export const startLlamaCpp: StartEngine<'llama.cpp'> = async (engine, model, host) => {
  const weights = resolve(engine.models, model.id);
  if (!existsSync(weights)) throw new Error(`there is no file ${weights}`);
  const program = await which(engine.program, { nothrow: true });
  if (!program)
    throw new Error(`${engine.program} was not found; put it on PATH, or set the engine's "program"`);

  // -c is shared among the slots, and without -np there are four of them.
  const context = model.context ? ['-c', String(model.context * host.slots)] : [];
  const server = await startServer(
    host,
    (port) => [
      ...[program, '-m', weights, '--alias', model.id, '--jinja', '--offline', '-np', String(host.slots)],
      ...[...context, ...engine.args, ...model.args, '--host', '127.0.0.1', '--port', String(port)],
    ],
    '/health',
  );
  try {
    const response = await fetch(new URL('/props', server.baseUrl), { signal: host.signal });
    const props = propsSchema.parse(await response.json());
    return { ...server, context: props.default_generation_settings.n_ctx, build: props.build_info ?? null };
  } catch (error) {
    await server.stop();
    throw new Error(`${program} did not report its context at /props`, { cause: error });
  }
};
