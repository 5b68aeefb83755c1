import { resolve } from 'node:path';
import which from 'which';
import { missingFolder } from './checks.js';
import type { Driver, SpecOf } from './engine.js';
import { commandOf, refusedContext, uses } from './placeholders.js';
import { startServer } from './server-process.js';

/** Any program that serves the OpenAI API on the port that it is given. */
export const command: Driver<SpecOf<'command'>> = {
  takesWeights: (engine) => uses(engine, 'WEIGHTS'),

  findOwnWeights: async (engine, id) => ({ file: resolve(engine.folder, id) }),

  refusals: refusedContext,

  async start(engine, model, host) {
    const server = await startServer(host, {
      commandFor: (port) => commandOf(engine, model, host, port),
      readyPath: '/v1/models',
      cwd: engine.folder,
    });
    const port = Number(new URL(server.baseUrl).port);
    return { ...server, argvAlone: commandOf(engine, model, { ...host, overlap: 1 }, port) };
  },

  async check({ start: [program = ''], folder }) {
    const path = await which(program.includes('/') ? resolve(folder, program) : program, { nothrow: true });
    const mend = 'Install it, or correct the first word of the engine\'s "start".';
    return (
      missingFolder(folder, 'folder') ??
      (path ? { ok: true, detail: path } : { ok: false, detail: `${program} was not found`, mend })
    );
  },
};
