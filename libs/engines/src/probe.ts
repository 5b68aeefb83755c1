import { describeFault, relay, type Upstream } from '#libs/gateway';

/**
 * Asks the model for one token. Null if it answered, or else what went wrong. An engine with one slot
 * answers only after its earlier work, so this also waits for that.
 */
export async function probeEngine(
  upstream: Upstream,
  modelId: string,
  signal: AbortSignal,
): Promise<string | null> {
  const body = { model: modelId, messages: [{ role: 'user', content: 'Hello' }], max_tokens: 1 };
  const outcome = await relay({ upstream, body, declaredContext: undefined, agent: null, signal });
  if (outcome.closedBy === 'farm') return 'it did not answer in time';
  return outcome.engineFault ? describeFault(outcome) : null;
}
