import { once } from 'node:events';
import { Readable } from 'node:stream';
import { TransformStream } from 'node:stream/web';
import { Injectable } from '@nestjs/common';
import { Piscina } from 'piscina';
import { InputError } from '#libs/core/spec';
import { builtFile } from '#libs/host/system';
import type { JobOutcome, Jobs } from './worker/jobs.js';

const JOBS_AT_ONCE = 100;
/** As long as a thread keeps the rows that it has read. */
const IDLE_MS = 10 * 60_000;
const BULK_IDLE_MS = 30_000;

export type Input<Name extends keyof Jobs> = Parameters<Jobs[Name]>[0];
export type Result<Name extends keyof Jobs> = Promise<Awaited<ReturnType<Jobs[Name]>>>;
export type ThreadName = 'quick' | 'slow' | 'bulk';

/** A view waits for the quick ones. The slow ones search or simulate, and the bulk ones write out or store every trial. */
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
  report: 'bulk',
  export: 'bulk',
  import: 'bulk',
  keep: 'bulk',
};

function openThread(idleTimeout: number, isBackground: boolean): Piscina<object, JobOutcome> {
  return new Piscina({
    filename: builtFile('services/api/src/worker/jobs.js'),
    workerData: { isBackground },
    minThreads: 0,
    // One, so that every job finds the rows that the last one read.
    maxThreads: 1,
    idleTimeout,
    concurrentTasksPerWorker: JOBS_AT_ONCE,
    atomics: 'disabled',
  });
}

/**
 * Works out statistics, plans, imports and reports. The API's own thread also carries the nodes' reports and their
 * Temporal traffic, and a node that goes unheard for 10 s counts as offline. Each thread starts with its first job, and
 * has connections of its own, so no kind of job waits for another.
 */
@Injectable()
export class WorkerThread {
  private readonly threads = {
    quick: openThread(IDLE_MS, false),
    slow: openThread(IDLE_MS, false),
    bulk: openThread(BULK_IDLE_MS, true),
  };

  async run<Name extends keyof Jobs>(
    name: Name,
    input: Input<Name>,
    { thread = THREAD_OF[name], transfer = [] }: { thread?: ThreadName; transfer?: object[] } = {},
  ): Result<Name> {
    const outcome = await this.threads[thread].run({ name, input }, { transferList: transfer as never });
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
