import { LRUCache } from 'lru-cache';
import { type KnownRows, type Ledger, readCurrentRows } from '#libs/store/ledger';
import type { TrialRow } from '#libs/analysis/stats';

const MAX_ROWS = 250_000;
const KEPT_MS = 10 * 60_000;

/** The rows of the revisions that were lately asked for. Only what the ledger has gained since is read again. */
export class RowCache {
  private readonly kept = new LRUCache<string, KnownRows>({
    maxSize: MAX_ROWS,
    sizeCalculation: ({ rows }): number => rows.length + 1,
    ttl: KEPT_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  /** The fields of one query ask together, and only the first should read every row. Other experiments do not wait. */
  private readonly lastReads = new Map<string, Promise<unknown>>();

  /** They are shared, and must not be changed. */
  read(ledger: Ledger, experimentId: string, revision: number): Promise<TrialRow[]> {
    const key = `${experimentId} ${revision}`;
    const refresh = async (): Promise<TrialRow[]> => {
      const current = await readCurrentRows(ledger, experimentId, revision, this.kept.get(key));
      this.kept.set(key, current);
      return current.rows;
    };
    const read = (this.lastReads.get(key) ?? Promise.resolve()).then(refresh, refresh);
    this.lastReads.set(key, read);
    return read.finally(() => this.lastReads.get(key) === read && this.lastReads.delete(key));
  }
}
