import { findPodFailure } from '#libs/engines/drivers';
import { describeFault, type GatewayLimit, REFUSALS_IN_A_LOOP } from '#libs/engines/gateway';
import type { MachineStop } from '#libs/runner/guard';
import { type AttemptEnd, UNMEASURED, WITHHELD } from '#libs/core/protocol';
import type { SandboxExit } from '#libs/sandbox';
import type { Limits } from '#libs/core/spec';
import type { ExchangeOutline } from '#libs/analysis/wire';

/** Why the farm stopped a sandbox, besides the limits that the sandbox keeps itself. */
export type StopReason = 'cancel' | 'superseded' | 'shutdown' | GatewayLimit | 'engine-died' | 'machine';

export interface Observation {
  stoppedBy: Exclude<SandboxExit['stoppedBy'], 'signal'> | StopReason;
  exchanges: ExchangeOutline[];
  /** How the engine died or lost its GPU, or why it failed the probe after an unanswered request. */
  engineFailure: string | null;
  /** What the guard saw. */
  machine: MachineStop | null;
  limits: Limits;
}

export type Verdict = Pick<AttemptEnd, 'ending' | 'cause' | 'byShutdown'>;

export function verdict(ending: Verdict['ending'], cause: string | null): Verdict {
  return { ending, cause, byShutdown: false };
}

const SHUT_DOWN: Verdict = { ...verdict('INTERRUPTED', 'The node was shut down.'), byShutdown: true };

/** Like a shutdown, it costs the trial no try. It quotes nothing, since the other attempt's task may be sealed. */
export function spare({ ending }: Verdict): Verdict {
  const what =
    ending === 'GUARD_STOP' ? 'The guard stopped the attempts' : 'The engine failed under the attempts';
  return {
    ...verdict('INTERRUPTED', `${what} that overlapped, and this one was not seen to be the cause.`),
    byShutdown: true,
  };
}

/** The engine's failure at which the agent stopped, if any. Side requests may follow it. */
export function findFinalFault(exchanges: ExchangeOutline[]): ExchangeOutline | undefined {
  const failed =
    exchanges.findLast(({ blame }) => blame?.cause === 'engine') ??
    exchanges.findLast(({ forwarded }) => forwarded);
  return failed?.engineFault ? failed : undefined;
}

/** So that a slow engine is not taken for an agent that dawdles. */
function describeWait(exchanges: ExchangeOutline[]): string {
  const open = exchanges.findLast(({ forwarded }) => forwarded);
  if (open?.closedBy !== 'farm') return '';
  const doing = open.firstTokenMs === null ? 'had not answered' : 'was still writing its reply to';
  return ` The model ${doing} request ${open.number}, after ${Math.round(open.durationMs / 1000)} s.`;
}

/** An engine fault comes before any limit, whatever the exit code: the agent never had its chance. */
export function decideEnding({ stoppedBy, exchanges, engineFailure, machine, limits }: Observation): Verdict {
  if (stoppedBy === 'cancel') return verdict('CANCELLED', 'The experiment was cancelled.');
  if (stoppedBy === 'shutdown') return SHUT_DOWN;
  if (stoppedBy === 'superseded')
    return {
      ...verdict('INTERRUPTED', 'The node was away, and a replacement had started.'),
      byShutdown: true,
    };
  // After a wake, connections have broken and limits have passed, through no fault of the model or the engine.
  if (machine?.kind === 'suspended') return verdict('INTERRUPTED', machine.cause);
  // Any write of the agent or the engine may have failed.
  if (machine?.kind === 'disk-full' && stoppedBy !== 'disk') return verdict('INTERRUPTED', machine.cause);
  if (machine?.kind === 'gpu-lost') return verdict('ENGINE_FAULT', machine.cause);
  if (engineFailure) return verdict('ENGINE_FAULT', `During the attempt ${engineFailure}.`);
  const failed = findFinalFault(
    stoppedBy === 'faults' ? exchanges.filter(({ engineFault, blame }) => engineFault || blame) : exchanges,
  );
  if (failed) {
    return verdict(
      'ENGINE_FAULT',
      `The agent's last request failed on the engine's side: ${describeFault(failed)}`,
    );
  }
  switch (stoppedBy) {
    case 'machine':
      return verdict('GUARD_STOP', machine?.cause ?? null);
    case 'wall':
      return verdict(
        'WALL_LIMIT',
        `The agent was still running after ${limits.wallMs / 1000} s.${describeWait(exchanges)}`,
      );
    case 'memory':
      return verdict(
        'MEMORY_LIMIT',
        `The sandbox used more than ${Math.round(limits.memoryBytes / 1024 ** 2)} MiB.`,
      );
    case 'disk':
      return verdict(
        'DISK_LIMIT',
        `The agent added more than ${Math.round((limits.diskBytes ?? 0) / 1024 ** 2)} MiB of files.`,
      );
    case 'turns':
      return verdict('TURN_LIMIT', `The agent asked for more than ${limits.turns} turns.`);
    case 'idle':
      return verdict(
        'STALLED',
        `For ${limits.idleMs / 1000} s the agent printed nothing, used no CPU, and waited for neither the model nor a tool.`,
      );
    case 'refusals':
      return verdict('LOOPED', `${REFUSALS_IN_A_LOOP} requests were refused, with no progress between them.`);
    case 'faults':
      return verdict('LOOPED', 'The agent kept repeating a request that failed.');
    case 'repeats':
      return verdict(
        'LOOPED',
        `The model made the same call ${limits.repeats} times in a row, with the same result.`,
      );
    default:
      return verdict('EXITED', null);
  }
}

/** A context that is too small fails every arm of the model. An engine's error may quote a sealed task. */
export function findSetupFault(exchanges: ExchangeOutline[], isSealed: boolean): AttemptEnd['setupFault'] {
  const found = exchanges.find(({ blame }) => blame?.cause === 'context' || blame?.cause === 'shape');
  return (
    found?.blame && {
      scope: found.blame.cause === 'context' ? 'model' : 'arm',
      reason: isSealed ? WITHHELD : found.blame.evidence,
    }
  );
}

/** The end of an attempt whose engine or sandbox could not be had. */
export function endWithoutAgent(
  ending: Verdict['ending'],
  failure: Error,
  at: string,
  engineKind: string,
): AttemptEnd {
  return {
    ...verdict(ending, failure.message),
    ...UNMEASURED,
    sharedEngine: false,
    podFailure: findPodFailure(failure),
    startedAt: at,
    endedAt: at,
    engineKind,
  };
}
