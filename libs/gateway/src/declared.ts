import type { Exchange } from '#libs/protocol';
import type { ModelSpec } from '#libs/spec';

export type RequestBody = Record<string, unknown>;

const OUTPUT_FIELDS = ['max_tokens', 'max_completion_tokens'];

/** Puts the arm's model, sampler and output limit in place of whatever the agent asked for. */
export function withDeclaredSettings(
  asked: RequestBody,
  model: ModelSpec,
): { body: RequestBody; overrides: Exchange['overrides'] } {
  const declared: RequestBody = { model: model.id, ...model.sampler };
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
