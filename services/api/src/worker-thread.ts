import { once } from 'node:events';
import { Readable } from 'node:stream';
import { TransformStream } from 'node:stream/web';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { Piscina } from 'piscina';
import { InputError } from '#libs/core/spec';
import { builtFile, type Logger, messageOf } from '#libs/host/system';
import { Backends } from './backends.js';
import type { JobOutcome, Jobs } from './worker/jobs.js';

const JOBS_AT_ONCE = 100;
/** As long as a thread keeps the rows that it has read. */
const IDLE_MS = 10 * 60_000;
const BULK_IDLE_MS = 30_000;

/** Fewer are planned on the API's own thread, in less time than another thread takes to start. */
export const PLANNED_IN_WORKER_FROM_TRIALS = 5000;

export type Input<Name extends keyof Jobs> = Parameters<Jobs[Name]>[0];
export type Result<Name extends keyof Jobs> = Promise<Awaited<ReturnType<Jobs[Name]>>>;
export type ThreadName = 'quick' | 'slow' | 'bulk';

/** A view waits for the quick ones. The slow ones search, simulate or plan trials, and the bulk ones write out or store every trial. */
const THREAD_OF: Record<keyof Jobs, ThreadName> = {
  matrix: 'quick',
  compare: 'quick',
  decisions: 'quick',
  best: 'quick',
  savings: 'quick',
  review: 'quick',
  failures: 'quick',
  transcript: 'quick',
  ties: 'slow',
  verify: 'slow',
  searchTranscripts: 'slow',
  leaderboard: 'slow',
  leaderboardPage: 'slow',
  taskStats: 'slow',
  plan: 'slow',
  hubShape: 'slow',
  hashTaskInputs: 'slow',
  submit: 'slow',
  amend: 'slow',
  report: 'bulk',
  export: 'bulk',
  import: 'bulk',
  keep: 'bulk',
};

/** It starts with its first job. A crash fails the jobs that it has, and the next job starts it anew. */
class Thread {
  /** Piscina's own queue would stand still after a crash. */
  private readonly withRoom = pLimit(JOBS_AT_ONCE);
  private pool: Piscina<object, JobOutcome> | null = null;

  constructor(
    private readonly log: Logger,
    private readonly idleMs: number,
    private readonly isBackground: boolean,
  ) {}

  run(job: object, transfer: object[]): Promise<JobOutcome> {
    return this.withRoom(() => (this.pool ??= this.open()).run(job, { transferList: transfer as never }));
  }

  private open(): Piscina<object, JobOutcome> {
    const pool = new Piscina<object, JobOutcome>({
      filename: builtFile('services/api/src/worker/jobs.js'),
      workerData: { isBackground: this.isBackground },
      minThreads: 0,
      // One, so that every job finds the rows that the last one read.
      maxThreads: 1,
      idleTimeout: this.idleMs,
      concurrentTasksPerWorker: JOBS_AT_ONCE,
      atomics: 'disabled',
    });
    // For a crash between jobs, or at the start.
    return pool.on('error', (error: unknown) => {
      this.log.error(`A worker thread crashed: ${messageOf(error)}`);
      this.pool = null;
      void pool.destroy();
    });
  }
}

/**
 * Works out statistics, plans, imports and reports. The API's own thread also carries the nodes' reports and their
 * Temporal traffic, and a node that goes unheard for 10 s counts as offline. Each thread has
 * connections of its own, so no kind of job waits for another.
 */
@Injectable()
export class WorkerThread {
  private readonly threads: Record<ThreadName, Thread>;

  constructor({ log }: Backends) {
    this.threads = {
      quick: new Thread(log, IDLE_MS, false),
      slow: new Thread(log, IDLE_MS, false),
      bulk: new Thread(log, BULK_IDLE_MS, true),
    };
  }

  async run<Name extends keyof Jobs>(
    name: Name,
    input: Input<Name>,
    { thread = THREAD_OF[name], transfer = [] }: { thread?: ThreadName; transfer?: object[] } = {},
  ): Result<Name> {
    const outcome = await this.threads[thread].run({ name, input }, transfer);
    if ('problems' in outcome) throw new InputError(outcome.problems);
    return outcome.result as Awaited<ReturnType<Jobs[Name]>>;
  }

  /** Returns once the first bytes are there, so that a refusal can still be sent in their place. */
  async stream<Name extends 'report' | 'export'>(
    name: Name,
    input: Omit<Input<Name>, 'sink'>,
  ): Promise<Readable> {
    const { readable, writable: sink } = new TransformStream();
    const content = Readable.fromWeb(readable);
    this.run(name, { ...input, sink } as Input<Name>, { transfer: [sink] }).catch((error: unknown) =>
      content.destroy(error as Error),
    );
    await once(content, 'readable');
    return content;
  }
}
