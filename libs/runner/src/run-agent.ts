import { createReadStream, createWriteStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { agentFor } from '#libs/agents';
import { probeEngine } from '#libs/engines';
import { type ExchangeOutline, Gateway, usageOf } from '#libs/gateway';
import { ARTIFACT, type AttemptEnd, type AttemptOrder } from '#libs/protocol';
import { INSIDE, type Sandbox, type SandboxExit } from '#libs/sandbox';
import { pause, withDeadline } from '#libs/system';
import { endingOf, type Observation, type StopReason } from './ending.js';
import type { WarmEngine } from './engine-keeper.js';
import type { SpoolEntry } from './spool.js';

const PROMPT_FILE = '/opt/prompt.md';
/** SIGHUP, SIGKILL and SIGTERM, as a shell reports them. */
const KILLED_EXIT_CODES = [129, 137, 143];
const DYING_NODE_GRACE_MS = 2000;
const HANG_SILENCE_MS = 2000;
const MAX_ENGINE_LOG_BYTES = 16 * 1024 ** 2;

export interface AgentRun {
  order: AttemptOrder;
  entry: SpoolEntry;
  engine: WarmEngine;
  sandbox: Sandbox;
  readOnly: Record<string, string>;
  /** Aborted with a StopReason. */
  stop: AbortController;
  shutdown: AbortSignal;
}

/** Gives a function that saves what the engine has logged since this call. */
async function followLog(logFile: string | null, copy: string): Promise<() => Promise<void>> {
  if (!logFile) return async () => undefined;
  const before = (await stat(logFile)).size;
  return async () => {
    const start = Math.max(before, (await stat(logFile)).size - MAX_ENGINE_LOG_BYTES);
    await pipeline(createReadStream(logFile, { start }), createWriteStream(copy));
  };
}

async function saveSettings({ order, entry, engine }: AgentRun, command: object): Promise<void> {
  const { trialId, taskHash, prompt, model, agent, limits } = order;
  const { context, build, argv } = engine.running;
  const served = { kind: engine.spec.kind, context, build, argv };
  const settings = {
    trialId,
    taskHash,
    prompt,
    model,
    agent,
    command,
    limits,
    engine: served,
    node: process.version,
  };
  await writeFile(entry.artifact(ARTIFACT.settings), `${JSON.stringify(settings, null, 2)}\n`);
}

async function whatStopped(
  exit: SandboxExit,
  { stop, shutdown }: AgentRun,
): Promise<Observation['stoppedBy']> {
  const reason = (stop.signal.reason ?? null) as StopReason | null;
  // An agent that exits at once on the refusal has reached the turn limit all the same.
  if (exit.stoppedBy === 'signal' || reason === 'turns') return reason;
  if (exit.exitCode === null || !KILLED_EXIT_CODES.includes(exit.exitCode)) return exit.stoppedBy;
  // A machine that goes down may kill the agent just before the node, which is not the model's failure.
  await pause(DYING_NODE_GRACE_MS, shutdown);
  return shutdown.aborted ? 'shutdown' : null;
}

/** Waits out work that was left running for nobody. Gives the failure if the engine has hung. */
async function settleEngine(
  exchanges: ExchangeOutline[],
  { engine, shutdown }: AgentRun,
): Promise<string | null> {
  const last = exchanges.findLast(({ forwarded }) => forwarded);
  if (last?.closedBy !== 'agent' && last?.closedBy !== 'farm') return null;
  const problem = await withDeadline(engine.spec.probeTimeout, shutdown, (signal) =>
    probeEngine(engine.running, engine.modelId, signal),
  );
  // A model that was still writing when it was cut off earns no retry, whatever the probe meets.
  const wasSilent = last.lastByteMs === null || last.durationMs - last.lastByteMs >= HANG_SILENCE_MS;
  return problem && wasSilent && !shutdown.aborted
    ? `a request hung, and the engine then failed a probe: ${problem}`
    : null;
}

/** Runs the agent in its sandbox, behind its gateway. When it returns, the engine is free again. */
export async function runAgent(run: AgentRun): Promise<AttemptEnd> {
  const { order, entry, engine, sandbox, readOnly, stop } = run;
  const { model, limits } = order;
  const { running } = engine;
  const command = agentFor(order.agent).command(order.agent, {
    id: model.id,
    baseUrl: `http://127.0.0.1:${INSIDE.gatewayPort}/v1`,
    context: model.context ?? running.context,
    maxOutput: model.maxOutput ?? null,
  });
  await saveSettings(run, command);
  const saveEngineLog = await followLog(running.logFile, entry.artifact(ARTIFACT.engineLog));

  const halt = (reason: StopReason): void => stop.abort(reason);
  const haltForDeath = (): void => halt('engine-died');
  const recordFile = entry.artifact(ARTIFACT.wire);
  const gateway = new Gateway({
    upstream: running,
    model,
    maxTurns: limits.turns,
    recordFile,
    onLimit: halt,
  });
  running.died.addEventListener('abort', haltForDeath);
  const exit = await sandbox
    .run({
      argv: command.argv,
      env: { ...command.env, TRIALFARM_PROMPT_FILE: PROMPT_FILE },
      files: command.files,
      workspace: entry.workspace,
      scratch: join(entry.box, 'scratch'),
      readOnly: { ...readOnly, [PROMPT_FILE]: entry.promptFile },
      stdinFile: entry.promptFile,
      stdoutFile: entry.artifact(ARTIFACT.stdout),
      stderrFile: entry.artifact(ARTIFACT.stderr),
      wallMs: limits.wallMs,
      memoryBytes: limits.memoryBytes,
      signal: stop.signal,
      onConnection: (socket) => gateway.accept(socket),
      onStop: () => gateway.cutOff(),
    })
    .catch(async (error: unknown) => {
      await gateway.close();
      throw error;
    })
    .finally(() => running.died.removeEventListener('abort', haltForDeath));
  const exchanges = await gateway.close();
  const stoppedBy = await whatStopped(exit, run);

  const engineFailure = running.died.aborted
    ? String(running.died.reason)
    : await settleEngine(exchanges, run);
  // The attempt is whole without it.
  await saveEngineLog().catch(() => undefined);

  return {
    ...endingOf({ stoppedBy, exchanges, engineFailure, limits }),
    ...usageOf(exchanges),
    exitCode: exit.exitCode,
    startedAt: exit.startedAt.toISOString(),
    endedAt: new Date(exit.startedAt.getTime() + exit.wallMs).toISOString(),
    wallMs: exit.wallMs,
    engineKind: engine.spec.kind,
  };
}
