import type { Exchange } from '#libs/protocol';
import type { ModelSpec } from '#libs/spec';

export type RequestBody = Record<string, unknown>;

const OUTPUT_FIELDS = ['max_tokens', 'max_completion_tokens'];

/** A model as the spec declares it, and as its engine must be asked for it. */
export interface Declared {
  model: Pick<ModelSpec, 'id' | 'context' | 'maxOutput' | 'sampler'>;
  /** The engine's name for it. */
  modelName: string;
  /** Fields to send where neither the spec nor the agent gives them. */
  defaults: RequestBody;
}

/** Puts the arm's model, sampler and output limit in place of whatever the agent asked for. */
export function withDeclaredSettings(
  asked: RequestBody,
  { model, modelName, defaults }: Declared,
): { body: RequestBody; overrides: Exchange['overrides'] } {
  const lacking = Object.entries(defaults).filter(([field]) => (asked[field] ?? null) === null);
  const declared: RequestBody = { ...Object.fromEntries(lacking), model: modelName, ...model.sampler };
  if (model.maxOutput !== undefined) {
    const used = OUTPUT_FIELDS.filter((field) => field in asked);
    for (const field of used.length > 0 ? used : ['max_tokens']) declared[field] = model.maxOutput;
  }
  const overrides = Object.entries(declared)
    .filter(([field, sent]) => asked[field] !== sent)
    .map(([field, sent]) => [field, { asked: asked[field] ?? null, sent }] as const);
  return { body: { ...asked, ...declared }, overrides: Object.fromEntries(overrides) };
}

export function outputLimitOf(body: RequestBody): number {
  return Math.max(...OUTPUT_FIELDS.map((field) => Number(body[field]) || 0));
}
