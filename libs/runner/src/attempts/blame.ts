// Looks into the failed requests of one run of an agent. A run without any costs nothing here.

import { LRUCache } from 'lru-cache';
import {
  areAlike,
  blameForCut,
  findBlame,
  findGpuLoss,
  isPassingStatus,
  type ProbeRequest,
} from '#libs/engines/drivers';
import { findExchanges, readTranscriptFrom, recordBlame, withBlame } from '#libs/engines/gateway';
import { ARTIFACT, type Blame, type Exchange } from '#libs/core/protocol';
import {
  conversationOf,
  type ExchangeOutline,
  hasFailed,
  isAnswered,
  parseObject,
  sortFailures,
  type Turn,
} from '#libs/analysis/wire';
import type { StopReason } from './ending.js';
import type { ReadyEngine } from './engine-manager.js';
import { isOllama, testedAs } from './load.js';
import type { AgentRun } from './agent-run.js';

const WITHOUT_VERDICT: StopReason[] = ['cancel', 'superseded', 'shutdown', 'engine-died', 'machine'];
const MAX_CUTS_READ = 30;
const ASIDE: Blame = { cause: 'aside', evidence: 'The conversation did not depend on it.' };

/** By trial, the failure for which it was last retried. A trial's retry stays on its node. */
const retriedFor = new LRUCache<string, ExchangeOutline>({ max: 1000 });

function requestOf({ path, headers, request }: Exchange): ProbeRequest {
  return { path, headers, body: parseObject(request) ?? {} };
}

/** A refusal that the agent got past, as by compacting, may still show a context that is too small. */
function doubtfulSize(turns: Turn[]): Turn | undefined {
  const largest = turns.filter(isAnswered).reduce((most, turn) => Math.max(most, turn.requestBytes), 0);
  return turns
    .filter((turn) => turn.error !== null && !isPassingStatus(turn.status) && turn.requestBytes > largest)
    .sort((a, b) => a.requestBytes - b.requestBytes)[0];
}

async function inquire(
  run: AgentRun,
  failed: ExchangeOutline,
  conversation: Turn[],
  exchanges: ExchangeOutline[],
): Promise<Blame> {
  const { entry, order, shutdown } = run;
  const engine = (failed.auxiliary ? run.auxiliary : run.engine) as ReadyEngine;
  if (failed.engineFault && findGpuLoss(failed.error ?? ''))
    return { cause: 'engine', evidence: 'It lost its GPU.' };
  const answered = conversation.findLast(
    (turn) => isAnswered(turn) && turn.path === failed.path && !failed.auxiliary,
  );
  const whole = await findExchanges(entry.artifact(ARTIFACT.wire), [failed.number, answered?.number ?? 0]);
  const failure = whole.get(failed.number) as Exchange;
  const before = exchanges.findLast(({ forwarded, number }) => forwarded && number < failed.number);
  const isAgain = (earlier: ExchangeOutline | undefined): boolean =>
    earlier !== undefined && hasFailed(earlier) && areAlike(earlier, failed);
  const blame = await findBlame(
    {
      failure,
      request: requestOf(failure),
      answered: answered ? requestOf(whole.get(answered.number) as Exchange) : null,
      recurs: isAgain(retriedFor.get(order.trialId)) ? 'attempt' : isAgain(before) ? 'request' : null,
    },
    testedAs(engine, engine.route, failed.auxiliary ? undefined : order.variant, shutdown),
  );
  // Ollama starts a runner anew that has died, and then answers every probe.
  return failure.engineFault && blame.cause !== 'engine' && (await engine.running.hasLostModel?.())
    ? { cause: 'engine', evidence: 'The process that held the model had ended.' }
    : blame;
}

function inquireInTurn(...given: Parameters<typeof inquire>): Promise<Blame> {
  const [{ seat, shutdown }] = given;
  return seat ? seat.inTurn(shutdown, () => inquire(...given)) : inquire(...given);
}

/** Of streams that were cut before one that was answered, which does the work of a probe. */
async function blameEarlierCuts(run: AgentRun, conversation: Turn[]): Promise<[number, Blame][]> {
  const cuts = conversation
    .slice(0, conversation.findLastIndex(isAnswered) + 1)
    .filter(({ engineFault, error }) => engineFault && error === null)
    .slice(0, MAX_CUTS_READ);
  if (cuts.length === 0 || (await run.engine.running.hasLostModel?.())) return [];
  const whole = await findExchanges(
    run.entry.artifact(ARTIFACT.wire),
    cuts.map(({ number }) => number),
  );
  return [...whole]
    .map(([number, cut]): [number, Blame] => [number, blameForCut(cut, isOllama(run.engine))])
    .filter(([, { cause }]) => cause !== 'engine');
}

/** Gives the exchanges, and amends their record, with the blame for each failure that bears on the result. */
export async function blameFailures(run: AgentRun, exchanges: ExchangeOutline[]): Promise<ExchangeOutline[]> {
  if (!exchanges.some(hasFailed) || WITHOUT_VERDICT.includes(run.stop.signal.reason as StopReason))
    return exchanges;
  const file = run.entry.artifact(ARTIFACT.wire);
  // A run of failures is cut off in its next request, which says nothing.
  const wasCutOff = run.stop.signal.reason === 'faults' || run.stop.signal.reason === 'refusals';
  const seen = exchanges.filter((one) => !wasCutOff || hasFailed(one) || isAnswered(one));
  const numbers = new Set(seen.map(({ number }) => number));
  const turns = (await readTranscriptFrom(file)).turns.filter(({ number }) => numbers.has(number));
  const conversation = conversationOf(turns);
  const { final, aside } = sortFailures({ exchanges: seen, turns }, conversation);

  const blames = new Map(await blameEarlierCuts(run, conversation));
  for (const { number } of aside) blames.set(number, ASIDE);
  for (const failed of final) {
    const blame = await inquireInTurn(run, failed, conversation, seen);
    if (blame.cause === 'engine') retriedFor.set(run.order.trialId, failed);
    // The agent's own tries before it share its cause.
    const tries = seen.filter(({ forwarded, number }) => forwarded && number <= failed.number);
    const start = tries.findLastIndex((one) => !hasFailed(one) || !areAlike(one, failed)) + 1;
    for (const { number } of tries.slice(start)) blames.set(number, blame);
  }
  const passed = doubtfulSize(conversation.filter(({ number }) => !blames.has(number)));
  const blame = passed && (await inquireInTurn(run, passed, conversation, seen));
  if (passed && blame && blame.cause !== 'engine') blames.set(passed.number, blame);

  if (blames.size > 0) await recordBlame(file, blames);
  return exchanges.map((exchange) => withBlame(exchange, blames));
}
