import { writeFile } from 'node:fs/promises';
import type { AgentCommand } from '#libs/agents';
import { findPodFailure, isLoopback } from '#libs/engines/drivers';
import { usageOf } from '#libs/engines/gateway';
import { jsonText } from '#libs/core/collections';
import { ARTIFACT, type AttemptEnd, type OverlapRecord } from '#libs/core/protocol';
import { NO_ENERGY } from '#libs/runner/guard';
import type { SandboxExit } from '#libs/sandbox';
import { pause } from '#libs/host/system';
import { type ExchangeOutline, isAnswered } from '#libs/analysis/wire';
import type { AgentRun } from './agent-run.js';
import {
  decideEnding,
  type Observation,
  findSetupFault,
  spare,
  type StopReason,
  type Verdict,
} from './ending.js';
import { followLog, gpuLossIn, settleEngine } from './engine-health.js';
import type { ReadyEngine } from './engine-manager.js';
import { buildAgentCommand, buildAgentModel } from './launch.js';
import { joinOffloads } from './offload-watch.js';
import type { Seat } from './overlap/seat.js';
import { type Course, Rounds } from './rounds.js';
import { saveSettings } from './settings.js';

const AT_A_REFUSAL: unknown[] = ['turns', 'refusals', 'repeats'];
/** SIGHUP, SIGKILL and SIGTERM, as a shell reports them. */
const KILLED_EXIT_CODES = [129, 137, 143];
const DYING_NODE_GRACE_MS = 2000;

function listEngines({ engine, auxiliary }: AgentRun): ReadyEngine[] {
  return auxiliary ? [engine, auxiliary] : [engine];
}

/** Otherwise this machine's power says nothing of the model's. */
function runsHere({ spec, running }: ReadyEngine): boolean {
  return spec.kind !== 'kubernetes' && isLoopback(running.baseUrl);
}

async function whatStopped(
  exit: SandboxExit,
  { stop, shutdown }: AgentRun,
): Promise<Observation['stoppedBy']> {
  const reason = (stop.signal.reason ?? null) as StopReason | null;
  // An agent that exits at once on the refusal has reached the limit all the same.
  if (exit.stoppedBy === 'signal' || AT_A_REFUSAL.includes(reason)) return reason;
  if (exit.exitCode === null || !KILLED_EXIT_CODES.includes(exit.exitCode)) return exit.stoppedBy;
  // A machine that goes down may kill the agent just before the node, which is not the model's failure.
  await pause(DYING_NODE_GRACE_MS, shutdown);
  return shutdown.aborted ? 'shutdown' : null;
}

async function runWhileEnginesLive(run: AgentRun, command: AgentCommand): Promise<Course> {
  const halt = ({ target }: Event): void => {
    run.seat?.reportDeath(String((target as AbortSignal).reason));
    run.stop.abort('engine-died' satisfies StopReason);
  };
  for (const { running } of listEngines(run)) running.died.addEventListener('abort', halt);
  try {
    return await new Rounds(run, command).play();
  } finally {
    for (const { running } of listEngines(run)) running.died.removeEventListener('abort', halt);
  }
}

/** Returns once each engine is free again, with its log saved. Gives the first failure among them. */
async function reviewEngines(
  run: AgentRun,
  exchanges: ExchangeOutline[],
  logs: (() => Promise<string>)[],
): Promise<string | null> {
  const failures = listEngines(run).map(async (engine, index) => {
    const own = exchanges.filter(({ auxiliary }) => auxiliary === (engine === run.auxiliary));
    const { died, deathShowsWithinMs } = engine.running;
    if (deathShowsWithinMs && own.findLast(({ forwarded }) => forwarded)?.engineFault)
      await pause(deathShowsWithinMs, died);
    const { seat } = run;
    if (died.aborted) seat?.reportDeath(String(died.reason));
    const known = died.aborted ? String(died.reason) : seat?.incident?.failure;
    const failure = known ?? (await settleEngine(own, engine, run));
    // The attempt is whole without the log.
    const log = (await logs[index]?.().catch(() => '')) ?? '';
    const found = gpuLossIn(own, log) ?? failure;
    if (found) seat?.reportFailure(found);
    return found;
  });
  return (await Promise.all(failures)).find(Boolean) ?? null;
}

/** Null on a node without `overlap`. */
async function saveOverlapRecord(
  { seat, engine, entry, shutdown }: AgentRun,
  wallMs: number,
): Promise<OverlapRecord | null> {
  if (!seat) return null;
  const record = seat.measure(wallMs, {
    runsHere: runsHere(engine),
    hasCache: engine.spec.kind !== 'scripted',
    slots: engine.route.upstream.ownSlots?.count ?? null,
  });
  await entry.untilSaved(() => writeFile(entry.artifact(ARTIFACT.overlap), jsonText(record)), shutdown);
  return record;
}

/** Another attempt's fault spoils this one only if it cut it short, or left its last request unanswered. */
function decideAmongOthers(seat: Seat, seen: Observation): Verdict {
  const { stoppedBy, exchanges } = seen;
  const machine = seen.machine ?? seat.incident?.machine ?? null;
  if (!seat.isBystander) return decideEnding({ ...seen, machine });
  const last = exchanges.findLast(({ forwarded }) => forwarded);
  const isUnharmed = stoppedBy !== 'engine-died' && stoppedBy !== 'machine' && (!last || isAnswered(last));
  const verdict = decideEnding(isUnharmed ? { ...seen, engineFailure: null } : { ...seen, machine });
  return verdict.ending === 'ENGINE_FAULT' || verdict.ending === 'GUARD_STOP' ? spare(verdict) : verdict;
}

/** Runs the agent in its sandbox, behind its gateway and under the guard. When it returns, the engine is free again. */
export async function runAgent(
  run: AgentRun,
): Promise<{ end: Omit<AttemptEnd, 'sharedEngine'>; overlapRecord: OverlapRecord | null }> {
  const { order, entry, engine, environment, guard, seat, stop } = run;
  const { model, limits } = order;
  const command = buildAgentCommand(
    environment.agent,
    environment.installed,
    buildAgentModel(model, engine.running.context),
    limits,
    order.task.kind,
    seat !== null,
  );
  await saveSettings(run, command);
  const logs = await Promise.all(
    listEngines(run).map((one) => followLog(one, entry, one === engine ? '' : 'auxiliary-', seat)),
  );

  const watch = guard.watch({
    telemetryFile: entry.artifact(ARTIFACT.telemetry),
    wallMs: limits.wallMs,
    engineUrls: listEngines(run).map(({ running }) => running.baseUrl),
    onStop: (machine) => {
      seat?.reportMachineStop(machine);
      stop.abort('machine' satisfies StopReason);
    },
  });
  seat?.watchTurns(() => watch.setTurn(seat.hasTurn));
  const { exchanges, wallLimitMs, endedAt, ...exit } = await runWhileEnginesLive(run, command).catch(
    async (error: unknown) => {
      await watch.close();
      throw error;
    },
  );
  const { stop: machine, summary: telemetry, energy } = await watch.close();
  const stoppedBy = await whatStopped(exit, run);
  const engineFailure = await reviewEngines(run, exchanges, logs);

  const seen = {
    stoppedBy,
    exchanges,
    engineFailure,
    machine,
    limits: { ...limits, wallMs: wallLimitMs },
  };
  const verdict = seat ? decideAmongOthers(seat, seen) : decideEnding(seen);
  const deaths = verdict.ending === 'ENGINE_FAULT' ? listEngines(run).map(({ running }) => running.died) : [];
  const end = {
    ...verdict,
    podFailure: deaths.map(({ reason }) => findPodFailure(reason)).find(Boolean),
    setupFault: findSetupFault(exchanges, order.task.sealed),
    ...usageOf(exchanges),
    exitCode: exit.exitCode,
    startedAt: exit.startedAt.toISOString(),
    endedAt: endedAt.toISOString(),
    wallMs: exit.wallMs,
    queuedMs: exit.queuedMs,
    engineMs: exit.engineMs,
    overlap: seat?.overlap ?? 1,
    prepareMs: null,
    engineKind: engine.spec.kind,
    engineBuild: engine.running.build,
    context: engine.running.context,
    offload: joinOffloads(listEngines(run).map(({ offload }) => offload)),
    telemetry,
    ...(listEngines(run).every(runsHere) ? energy : NO_ENERGY),
  };
  return { end, overlapRecord: await saveOverlapRecord(run, exit.wallMs) };
}
