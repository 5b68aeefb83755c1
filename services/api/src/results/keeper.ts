import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { messageOf, pause } from '#libs/host/system';
import { listExperimentsToKeep } from '#libs/store/ledger';
import { Backends } from '../backends.js';
import { WorkerThread } from '../worker-thread.js';

const LOOK_EVERY_MS = 10_000;

/** Has the rows of large experiments packed, and their answers worked out, before anyone asks. Nothing waits for it. */
@Injectable()
export class Keeper implements OnApplicationBootstrap {
  private readonly inTurn = pLimit(1);
  private readonly waiting = new Set<string>();
  /** So that an experiment that cannot be kept is not tried again until it changes. */
  private readonly triedIn = new Map<string, string>();

  constructor(
    private readonly backends: Backends,
    private readonly worker: WorkerThread,
  ) {}

  onApplicationBootstrap(): void {
    void this.watch();
  }

  /** `state` is any text that changes with the experiment. */
  request(id: string, state: string): void {
    if (this.waiting.has(id) || this.triedIn.get(id) === state) return;
    this.triedIn.set(id, state);
    this.waiting.add(id);
    void this.inTurn(async () => {
      await this.worker
        .run('keep', id)
        .catch((error: unknown) => this.backends.log.warn(`Could not prepare ${id}: ${messageOf(error)}`));
      this.waiting.delete(id);
    });
  }

  private async watch(): Promise<never> {
    for (; ; await pause(LOOK_EVERY_MS)) {
      // The API's main loop reports a Postgres that does not answer.
      for (const { id, state } of await listExperimentsToKeep(this.backends.ledger).catch(() => []))
        this.request(id, state);
    }
  }
}
