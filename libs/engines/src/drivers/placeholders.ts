// For the engines whose command the user writes.

import type { EngineHost, EngineModel } from './engine.js';

const PLACEHOLDER = /\$\{(MODEL|PORT|CONTEXT|SLOTS|WEIGHTS)\}/g;

interface Started {
  start: string[];
}

export function uses({ start }: Started, placeholder: string): boolean {
  return start.some((word) => word.includes(`\${${placeholder}}`));
}

export function refusedContext(engine: Started, model: EngineModel): string[] {
  return model.context === undefined && uses(engine, 'CONTEXT')
    ? ['its default context (the command uses ${CONTEXT}, and the model declares no context)']
    : [];
}

export function commandOf(engine: Started, model: EngineModel, host: EngineHost, port: number): string[] {
  if (!host.weights && uses(engine, 'WEIGHTS'))
    throw new Error("the engine's command uses ${WEIGHTS}, and the model has no pushed weights");
  const values = {
    MODEL: model.id,
    PORT: port,
    CONTEXT: model.context,
    SLOTS: host.slots * (host.overlap ?? 1),
    WEIGHTS: host.weights,
  };
  const filled = engine.start.map((word) =>
    word.replace(PLACEHOLDER, (_, name: keyof typeof values) => String(values[name])),
  );
  return [...filled, ...model.args];
}
