import { existsSync } from 'node:fs';
import { reasoningRefusal } from '#libs/engines/gateway';
import type { AttemptEnd, AttemptOrder, AttemptOutcome } from '#libs/core/protocol';
import { SandboxError } from '#libs/sandbox';
import { bootId, isOutOfSpace, pause, removeFolder } from '#libs/host/system';
import { TaskUnavailableError } from '#libs/tasks/task';
import { interruptIfBaseLost } from './box-notes.js';
import { captureEvidence } from './capture.js';
import { endWithoutAgent } from './ending.js';
import { ModelLoadError, type ReadyEngine } from './engine-manager.js';
import type { AttemptEnvironment } from './environment.js';
import type { NodeContext, NodeParts } from './node-context.js';
import type { Seat } from './overlap/seat.js';
import { prepareAttempt } from './prepare.js';
import { recoverEnd } from './recover.js';
import { runAgent } from './run-agent.js';
import { SpoolEntry, spoolEntryOf } from './spool.js';
import { closeEvidence, isGraded, verifyLive } from './verify.js';
import { withholdCause, withholdingErrors } from './withhold.js';

/** Before every attempt that waits. */
const FIRST_IN_LINE = -1;
/** The next agent's start has the processor to itself for this long. */
const HANDOVER_MS = 40;

/** Work that needs no model. It runs beside attempts, unless the node says otherwise. */
export async function runWithoutModel<T>(
  { node, slots }: NodeParts<'node' | 'slots'>,
  job: () => Promise<T>,
): Promise<T> {
  return node.gradeAlongside ? job() : ((await slots.run({ rank: FIRST_IN_LINE }, job)) as T);
}

/** It fails while the disk is full, and is then asked for again. */
async function capture(
  { sandbox, guard }: NodeParts<'sandbox' | 'guard'>,
  entry: SpoolEntry,
  end: AttemptEnd,
): Promise<void> {
  const isUngraded = end.ending === 'INTERRUPTED';
  // Its own files may be what fills the disk.
  if (isUngraded && (await guard.disk.look())) await removeFolder(entry.box);
  if (!isUngraded || existsSync(entry.box))
    await guard.disk.withRoom(() =>
      withholdingErrors({ sealed: entry.isSealed() }, captureEvidence(sandbox, entry)),
    );
  await closeEvidence(entry, end);
}

async function requireReasoning({ variant }: AttemptOrder, { spec, running }: ReadyEngine): Promise<void> {
  const refusal = reasoningRefusal({ ...variant, engineKind: spec.kind });
  if (refusal) throw new TaskUnavailableError(refusal);
  if (variant.thinkingBudget !== undefined && (await running.ignoresThinkingBudget?.()))
    throw new TaskUnavailableError(
      `This build of ${spec.kind} would ignore thinkingBudget. Install a newer one.`,
    );
}

async function runInSlot(
  context: Omit<
    NodeContext,
    'home' | 'cache' | 'progress' | 'tasks' | 'provider' | 'repositories' | 'grader'
  >,
  order: AttemptOrder,
  environment: AttemptEnvironment,
  stop: AbortController,
  seat: Seat | null,
): Promise<AttemptOutcome> {
  const { node, api, guard, log, slots, engines, shutdown, overlap, running } = context;
  const { attemptId, trialId, model } = order;
  const entry = spoolEntryOf(context, attemptId);
  const engineKind = engines.specOf(model)?.kind ?? 'unknown';
  if (context.isHeld()) return null;
  const ready = await engines
    .ready(model, slots.busy === 1, stop.signal, { agent: order.agent, seat: seat?.index })
    .catch((error: unknown) => {
      if (!(error instanceof ModelLoadError)) throw error;
      engines.markFaulted();
      return error;
    });
  // A full disk fails a load too, and holds the node.
  await guard.disk.look();
  if (!(ready instanceof Error)) await requireReasoning(order, ready[0]);
  if (stop.signal.aborted || context.isHeld() || !(await api.admit(attemptId))) return null;
  const startedAt = new Date().toISOString();
  if (ready instanceof Error) return endWithoutAgent('ENGINE_FAULT', ready, startedAt, engineKind);

  slots.review();
  const [engine, auxiliary] = ready;
  const { serving } = engine;
  await entry.write({ stage: 'started', startedAt, engineKind, serving });
  log.info({ trial: trialId, attempt: attemptId }, 'Attempt started');
  const own = { shared: false };
  // Attempts that take turns never use the engine at once.
  if (running.add(own).size > 1 && !seat) for (const each of running) each.shared = true;
  overlap?.noteLoad(engines.warm?.loadId);
  const { end, overlapRecord } = await runAgent({
    order,
    entry,
    engine,
    auxiliary,
    slots: node.slots,
    seat,
    sandboxLacks: context.sandbox.lacks ?? [],
    environment,
    guard,
    meters: context.meters,
    engineWork: context.engineWork,
    live: context.live,
    stop,
    shutdown,
  })
    .catch(async (error: unknown) => {
      const full = await guard.disk.look();
      const isOfDisk = full !== null || isOutOfSpace(error);
      if (!isOfDisk && !(error instanceof SandboxError)) throw error;
      const failure = isOfDisk ? new Error(full?.cause ?? "the node's disk was full") : (error as Error);
      return { end: endWithoutAgent('INTERRUPTED', failure, startedAt, engineKind), overlapRecord: null };
    })
    .finally(() => running.delete(own));
  log.info({ trial: trialId, attempt: attemptId, ending: end.ending }, 'Attempt ended');
  // A GPU may not have come through a sleep, and a machine under pressure needs the memory.
  const isFault = ['ENGINE_FAULT', 'GUARD_STOP', 'INTERRUPTED'].includes(end.ending) && !end.byShutdown;
  if (isFault || seat?.incident) engines.markFaulted();
  if (seat) overlap?.noteEnd(trialId, seat, end.ending, overlapRecord);
  return { ...end, serving, sharedEngine: own.shared };
}

async function runFresh(
  context: NodeContext,
  attemptId: string,
  stop: AbortController,
): Promise<AttemptOutcome> {
  const { node, api, guard, slots, engines, overlap, shutdown } = context;
  const entry = spoolEntryOf(context, attemptId);
  const order = await api.order(attemptId);
  // Temporal can lose its last commits and ask again, after the spool has let the attempt go.
  if (!order.wanted) return null;
  const askedMs = performance.now();
  let prepareMs = 0;
  const prepare = (): Promise<AttemptEnvironment> =>
    withholdingErrors(order.task, prepareAttempt(context, order, entry));
  const ready = guard.disk
    .withRoom(prepare, (spoiled) => spoiled.close?.())
    .finally(() => (prepareMs = Math.round(performance.now() - askedMs)));
  const isWarm = (): boolean => engines.isWarm(order.model, order.agent);
  const ticket = {
    rank: order.rank,
    ready,
    signal: stop.signal,
    canShare: overlap?.mustRunAlone(order.trialId) ? undefined : isWarm,
  };
  const conclude = async (environment: AttemptEnvironment, outcome: AttemptEnd): Promise<AttemptEnd> => {
    const verifier = outcome.wallMs === null ? undefined : environment.verifier;
    await verifier?.hold(isGraded(outcome));
    const end = withholdCause(order, await interruptIfBaseLost(context.sandbox, entry, outcome));
    await entry.untilSaved(() => entry.write({ stage: 'ended', end, bootId: bootId() }), shutdown);
    if (verifier) return withholdingErrors(order.task, verifyLive(context, entry, verifier, end));
    // Otherwise it would wait, unsynced, for the whole of the next attempt.
    if (!node.gradeAlongside) await capture(context, entry, end);
    return end;
  };
  const takeTurn = async (): Promise<{ end: Promise<AttemptEnd> | null } | 'again'> => {
    const environment = await ready;
    await engines.checkWeights(order.model, { mustExist: false });
    // Nothing is loaded under a running attempt. Back in line, this one waits until it is alone.
    if (!isWarm() && slots.busy > 1) return 'again';
    const seat = overlap?.seat(stop) ?? null;
    const outcome = await runInSlot(context, order, environment, stop, seat).finally(() => seat?.leave());
    const end = outcome && conclude(environment, { ...outcome, prepareMs });
    // Neither a verifier nor the disk needs the model, so the slot does not wait for them.
    if (!node.gradeAlongside) await end;
    return { end };
  };
  try {
    let concluding = await slots.run(ticket, takeTurn);
    while (concluding === 'again') concluding = await slots.run(ticket, takeTurn);
    return (await concluding?.end) ?? null;
  } finally {
    await (await ready.catch(() => null))?.close?.();
  }
}

/** Takes an attempt from wherever the spool has it to evidence that is safe on disk. `stop` is aborted with a StopReason. */
export async function runAttempt(
  context: NodeContext,
  attemptId: string,
  stop: AbortController,
): Promise<AttemptOutcome> {
  const entry = spoolEntryOf(context, attemptId);
  const state = await entry.read();
  const end = state
    ? await withholdingErrors({ sealed: entry.isSealed() }, recoverEnd(context, entry, state))
    : await runFresh(context, attemptId, stop);
  if (context.slots.busy > 0) await pause(HANDOVER_MS);
  if (end && (await entry.read())?.stage !== 'captured')
    await runWithoutModel(context, () => capture(context, entry, end));
  await removeFolder(end ? entry.box : entry.folder);
  return end;
}
