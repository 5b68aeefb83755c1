import { statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { AgentCommand } from '#libs/agents';
import { jsonText } from '#libs/core/collections';
import { type EngineTurn, Gateway, isTurn } from '#libs/engines/gateway';
import { ARTIFACT, type Feedback, type Round } from '#libs/core/protocol';
import { readCpuMs } from '#libs/host/system';
import { type Command, ProbeLimit, type SandboxExit, withHosts } from '#libs/sandbox';
import { applyVariantToPrompt } from '#libs/core/spec';
import { type ExchangeOutline, isAnswered } from '#libs/analysis/wire';
import type { EnvironmentStage } from '#libs/tasks/formats';
import { blameFailures } from './blame.js';
import { findFinalFault, type StopReason } from './ending.js';
import { agentStart } from './launch.js';
import { countExchange } from './meters.js';
import type { AgentRun } from './agent-run.js';
import type { Seat } from './overlap/seat.js';
import { Stopwatch } from './stopwatch.js';

/** All of an attempt's rounds, as one run. Its wall time is the agent's alone. */
export interface Course extends SandboxExit {
  endedAt: Date;
  engineMs: number;
  queuedMs: number;
  exchanges: ExchangeOutline[];
  /** The wall limit that applied last. */
  wallLimitMs: number;
}

function isSummary(exchange: ExchangeOutline): boolean {
  return isAnswered(exchange) && exchange.finishReason === 'stop';
}

function buildFeedback({ failed, output }: Feedback): string {
  const names = failed.map((name) => `- ${name}\n`).join('');
  return `These checks failed:\n${names}\n${output ? `${output}\n\n` : ''}Find out why, and mend your work.\n`;
}

/** Runs an agent through a task's stages and a variant's feedback, under one set of limits. */
export class Rounds {
  private readonly rounds: Round[] = [];
  private readonly course: Course;
  private readonly working = new Stopwatch();
  /** What the agent has been told since its conversation began. */
  private told: string[] = [];
  /** A request that the farm cut off may have hung the engine, so the turn is kept until that is known. */
  private endKeptTurn: (() => void) | undefined;

  constructor(
    private readonly run: AgentRun,
    private readonly command: AgentCommand,
  ) {
    const now = new Date();
    this.course = {
      exitCode: null,
      stoppedBy: null,
      startedAt: now,
      endedAt: now,
      wallMs: 0,
      engineMs: 0,
      queuedMs: 0,
      exchanges: [],
      wallLimitMs: run.order.limits.wallMs,
    };
  }

  async play(): Promise<Course> {
    const isWhole = await this.playStages();
    return {
      ...this.course,
      stoppedBy: !isWhole && this.run.stop.signal.aborted ? 'signal' : this.course.stoppedBy,
    };
  }

  /** False if it ended with a round still to come. */
  private async playStages(): Promise<boolean> {
    const { environment, order } = this.run;
    for (const [index, stage] of environment.stages.entries()) {
      const earlier = this.rounds.at(-1);
      if (earlier && this.isOver()) return false;
      if (earlier && !(await this.advance(earlier))) return true;
      let round = await this.playRound(index, stage, { failed: [] });
      for (let left = environment.feedback?.turns ?? order.variant.feedbackTurns ?? 0; left > 0; left--) {
        if (this.isOver()) return false;
        const feedback = await environment.failedChecks(round);
        if (feedback.failed.length === 0) break;
        await environment.keep(round);
        round = await this.playRound(index, stage, feedback);
      }
    }
    return true;
  }

  /** What a stage's files or a verifier add is not the agent's. */
  private advance(round: Round): Promise<boolean> {
    const { environment } = this.run;
    return environment.diskBase
      ? environment.diskBase.exempt(() => environment.advance(round))
      : environment.advance(round);
  }

  /** A stage that ran out of its own time, as a Harbor step can, is followed by the next. */
  private isOver(): boolean {
    const { stoppedBy, wallLimitMs, exchanges } = this.course;
    const { stop, order } = this.run;
    const isStopped = stoppedBy !== null && (stoppedBy !== 'wall' || wallLimitMs === order.limits.wallMs);
    return isStopped || stop.signal.aborted || findFinalFault(exchanges) !== undefined;
  }

  private async playRound(index: number, stage: EnvironmentStage, feedback: Feedback): Promise<Round> {
    const { failed, output } = feedback;
    const { entry, order, environment } = this.run;
    const { argv, resume, compact } = this.command;
    const before = failed.length > 0 ? 'continue' : stage.before;
    const stdoutFrom = statSync(entry.artifact(ARTIFACT.stdout), { throwIfNoEntry: false })?.size ?? 0;
    const round: Round = {
      number: this.rounds.length + 1,
      stage: index,
      feedback: failed,
      feedbackOutput: output,
      compacted: null,
      stdoutFrom,
      exitCode: null,
      wallMs: 0,
    };
    this.rounds.push(round);
    if (before === 'compact')
      round.compacted = compact
        ? (await this.start(round, stage, compact.argv, compact.input)).some(isSummary)
        : false;

    const prompt =
      failed.length > 0
        ? (environment.feedback?.promptFor(failed) ?? buildFeedback(feedback))
        : applyVariantToPrompt(order.variant, stage.prompt);
    this.told = [...(before === 'restart' ? [] : this.told), prompt];
    if (round.compacted === null || !this.isOver())
      await (before !== 'restart' && resume
        ? this.start(round, stage, resume, prompt)
        : this.start(round, stage, argv, this.told.join('\n\n')));
    await writeFile(entry.artifact(ARTIFACT.rounds), jsonText(this.rounds));
    return round;
  }

  /** Gives the exchanges that it made. */
  private async start(
    round: Round,
    stage: EnvironmentStage,
    argv: string[],
    input: string,
  ): Promise<ExchangeOutline[]> {
    const { order, entry, engine, auxiliary, environment, seat, stop } = this.run;
    const { course } = this;
    const { limits, variant } = order;
    const leftMs = Math.max(1, limits.wallMs - course.wallMs);
    const wallMs = Math.min(leftMs, stage.wallMs ?? Infinity);
    await writeFile(entry.promptFile, input);
    const probes = order.review ? new ProbeLimit(order.review.probeMs) : undefined;
    this.endKeptTurn?.();
    this.endKeptTurn = undefined;
    const queuedBeforeMs = seat?.queuedMs ?? 0;
    const gateway = new Gateway({
      takeTurn: seat ? (signal): Promise<EngineTurn> => seat.takeTurn(signal) : undefined,
      headersTimeoutMs: this.command.headersTimeoutMs,
      onRequest: probes?.spareLiving,
      onForward: (isAuxiliary): (() => void) => {
        const { engine: name } = (isAuxiliary && order.model.auxiliary) || order.model;
        const stops = [this.working.start(), this.run.engineWork.start(name)];
        return () => stops.forEach((end) => end());
      },
      onOpen: (open): (() => void) => this.run.live.noteOpen(entry.artifact(ARTIFACT.wire), open),
      onExchange: (exchange, reply): void => {
        countExchange(this.run.meters, exchange);
        seat?.noteExchange(exchange, reply);
      },
      main: { ...engine.route, reasoning: { ...variant, engineKind: engine.spec.kind } },
      auxiliary: auxiliary?.route ?? null,
      maxTurns: limits.turns,
      maxRepeats: limits.repeats,
      recordFile: entry.artifact(ARTIFACT.wire),
      resumes: {
        round: round.number,
        requests: course.exchanges.at(-1)?.number ?? 0,
        turns: course.exchanges.filter(isTurn).length,
      },
      onLimit: (reason: StopReason): void => stop.abort(reason),
    });
    const start = agentStart(
      { ...this.command, argv, env: { ...this.command.env, TRIALFARM_ROUND: String(round.number) } },
      entry,
      gateway,
    );
    const idle = { ms: limits.idleMs, lastBusyMs: (): number => gateway.lastBusyMs };
    const exit = await withHosts(stage.hosts, entry.artifact(ARTIFACT.network), (onProxyConnection) =>
      environment.run(round.stage, {
        ...start,
        ...(seat && this.buildSeatHooks(seat, gateway)),
        wallMs,
        memoryBytes: limits.memoryBytes,
        diskBytes: limits.diskBytes,
        diskBase: environment.diskBase,
        idle,
        probes,
        signal: stop.signal,
        onProxyConnection,
      }),
    ).catch(async (error: unknown) => {
      await gateway.close();
      throw error;
    });
    const closed = await gateway.close();
    const queuedMs = Math.round((seat?.queuedMs ?? 0) - queuedBeforeMs);
    seat?.noteExit();
    const exchanges = await blameFailures(this.run, closed);

    if (course.wallMs === 0) course.startedAt = exit.startedAt;
    if (exit.stoppedBy)
      Object.assign(course, {
        stoppedBy: exit.stoppedBy,
        disk: exit.disk,
        wallLimitMs: wallMs < leftMs ? wallMs : limits.wallMs,
      });
    course.endedAt = new Date(exit.startedAt.getTime() + exit.wallMs + queuedMs);
    course.queuedMs += queuedMs;
    course.exitCode = round.exitCode = exit.exitCode;
    course.wallMs += exit.wallMs;
    round.wallMs += exit.wallMs;
    course.engineMs = Math.min(course.wallMs, Math.round(this.working.ms));
    course.exchanges.push(...exchanges);
    return exchanges;
  }

  private buildSeatHooks(seat: Seat, gateway: Gateway): Pick<Command, 'pausedMs' | 'onUsage' | 'onStop'> {
    const { pid } = this.run.engine.running;
    return {
      pausedMs: () => seat.queuedMs,
      onUsage: (usage) =>
        seat.noteUsage(usage, { engineMs: this.working.ms, engineCpuMs: pid ? readCpuMs(pid) : 0 }),
      onStop: (): void => {
        this.endKeptTurn = seat.keepTurn();
        gateway.cutOff();
      },
    };
  }
}
