import { describeFault, relay, type Upstream } from '#libs/gateway';
import { CHAT_PATH } from '#libs/wire';

type Answer = Awaited<ReturnType<typeof relay>>;

/** Asks the model for one token. */
export function askOnce(
  upstream: Upstream,
  model: string,
  content: string,
  signal: AbortSignal,
): Promise<Answer> {
  const body = { model, messages: [{ role: 'user', content }], max_tokens: 1 };
  return relay({
    upstream,
    path: CHAT_PATH,
    headers: {},
    body,
    declaredContext: undefined,
    agent: null,
    signal,
  });
}

/** `problem` is null if the model answered. An engine with one slot does so only after its earlier work. */
export async function probeEngine(
  upstream: Upstream,
  model: string,
  signal: AbortSignal,
): Promise<{ problem: string | null; answeredAs: string | null }> {
  const answer = await askOnce(upstream, model, 'Hello', signal);
  const fault = answer.engineFault ? describeFault(answer) : null;
  return {
    problem: answer.closedBy === 'farm' ? 'it did not answer in time' : fault,
    answeredAs: answer.reply.model,
  };
}
