import { resolve } from 'node:path';
import which from 'which';
import { missingFolder } from './checks.js';
import type { Driver, SpecOf } from './engine.js';
import { startServer } from './server-process.js';

const PLACEHOLDER = /\$\{(MODEL|PORT|CONTEXT|SLOTS|WEIGHTS)\}/g;

function uses(engine: SpecOf<'command'>, placeholder: string): boolean {
  return engine.start.some((word) => word.includes(`\${${placeholder}}`));
}

/** Any program that serves the OpenAI API on the port that it is given. */
export const command: Driver<SpecOf<'command'>> = {
  takesWeights: (engine) => uses(engine, 'WEIGHTS'),

  refusals: (engine, model) =>
    model.context === undefined && uses(engine, 'CONTEXT')
      ? ['its default context (the command uses ${CONTEXT}, and the model declares no context)']
      : [],

  async start(engine, model, host) {
    if (!host.weights && uses(engine, 'WEIGHTS')) {
      throw new Error("the engine's command uses ${WEIGHTS}, and the model has no pushed weights");
    }
    const commandFor = (port: number): string[] => {
      const values = {
        MODEL: model.id,
        PORT: port,
        CONTEXT: model.context,
        SLOTS: host.slots,
        WEIGHTS: host.weights,
      };
      const filled = engine.start.map((word) =>
        word.replace(PLACEHOLDER, (_, name: keyof typeof values) => String(values[name])),
      );
      return [...filled, ...model.args];
    };
    return startServer(host, { commandFor, readyPath: '/v1/models', cwd: engine.folder });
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
