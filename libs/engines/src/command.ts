import type { StartEngine } from './engine.js';
import { startServer } from './server-process.js';

export const startCommand: StartEngine<'command'> = async (engine, model, host) => {
  if (model.context === undefined && engine.start.some((word) => word.includes('${CONTEXT}'))) {
    throw new Error("the engine's command uses ${CONTEXT}, and the model declares no context");
  }
  const commandFor = (port: number): string[] => {
    const values = { MODEL: model.id, PORT: port, CONTEXT: model.context };
    const filled = engine.start.map((word) =>
      word.replace(/\$\{(MODEL|PORT|CONTEXT)\}/g, (_, name: keyof typeof values) => String(values[name])),
    );
    return [...filled, ...model.args];
  };
  return startServer(host, commandFor, '/v1/models', engine.folder);
};
