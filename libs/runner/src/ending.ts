import { describeFault, type ExchangeOutline } from '#libs/gateway';
import type { AttemptEnd } from '#libs/protocol';
import type { SandboxExit } from '#libs/sandbox';
import type { Limits } from '#libs/spec';

/** Why the farm stopped a sandbox, besides the limits that the sandbox keeps itself. */
export type StopReason = 'cancel' | 'shutdown' | 'turns' | 'faults' | 'engine-died';

export interface Observation {
  stoppedBy: Exclude<SandboxExit['stoppedBy'], 'signal'> | StopReason;
  exchanges: ExchangeOutline[];
  /** How the engine died, or why it failed the probe after an unanswered request. */
  engineFailure: string | null;
  limits: Limits;
}

export type Verdict = Pick<AttemptEnd, 'ending' | 'cause' | 'byShutdown'>;

export function verdict(ending: Verdict['ending'], cause: string | null): Verdict {
  return { ending, cause, byShutdown: false };
}

/** An engine fault comes before any limit, whatever the exit code: the agent never had its chance. */
export function endingOf({ stoppedBy, exchanges, engineFailure, limits }: Observation): Verdict {
  if (stoppedBy === 'cancel') return verdict('CANCELLED', 'The experiment was cancelled.');
  if (stoppedBy === 'shutdown')
    return { ...verdict('INTERRUPTED', 'The node was shut down.'), byShutdown: true };
  if (engineFailure) return verdict('ENGINE_FAULT', `During the attempt ${engineFailure}.`);
  const forwarded = exchanges.filter((exchange) => exchange.forwarded);
  const failed =
    stoppedBy === 'faults' ? forwarded.findLast(({ engineFault }) => engineFault) : forwarded.at(-1);
  if (failed?.engineFault) {
    return verdict(
      'ENGINE_FAULT',
      `The agent's last request failed on the engine's side: ${describeFault(failed)}`,
    );
  }
  switch (stoppedBy) {
    case 'wall':
      return verdict('WALL_LIMIT', `The agent was still running after ${limits.wallMs / 1000} s.`);
    case 'memory':
      return verdict(
        'MEMORY_LIMIT',
        `The sandbox used more than ${Math.round(limits.memoryBytes / 1024 ** 2)} MiB.`,
      );
    case 'turns':
      return verdict('TURN_LIMIT', `The agent asked for more than ${limits.turns} turns.`);
    default:
      return verdict('EXITED', null);
  }
}

/** The end of an attempt whose engine or sandbox could not be had. */
export function endWithoutAgent(
  ending: Verdict['ending'],
  failure: Error,
  at: string,
  engineKind: string,
): AttemptEnd {
  const unmeasured = {
    exitCode: null,
    wallMs: null,
    turns: null,
    promptTokens: null,
    completionTokens: null,
  };
  return { ...verdict(ending, failure.message), ...unmeasured, startedAt: at, endedAt: at, engineKind };
}
