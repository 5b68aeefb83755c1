import pLimit from 'p-limit';
import type { ApiSettings } from '#libs/host/settings';
import type { ArtifactStore } from '#libs/store/artifacts';
import type { Dispatcher } from '#workflows/client';
import type { Ledger } from '#libs/store/ledger';
import type { Logger } from '#libs/host/system';

/** Of the pool's 10 connections. */
const SCANS_AT_ONCE = 4;

/** What the API stands on. A class, so that Nest can inject it by type. */
export class Backends {
  /** For a read that may pass over every trial. However many wait, nodes and small queries still get a connection. */
  readonly scan = pLimit(SCANS_AT_ONCE);

  constructor(
    readonly settings: ApiSettings,
    readonly ledger: Ledger,
    readonly store: ArtifactStore,
    readonly dispatcher: Dispatcher,
    readonly log: Logger,
  ) {}

  /** The ledger already has the change. If Temporal is down, the controller passes it on later. */
  hint(wake: Promise<void>): void {
    wake.catch((error: unknown) => this.log.warn(`Could not wake a workflow: ${String(error)}`));
  }
}
