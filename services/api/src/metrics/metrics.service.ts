import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import {
  listNodes,
  listOpenExperiments,
  readFarmSnapshot,
  readTotals,
  type Totals,
} from '#libs/store/ledger';
import { Backends } from '../backends.js';
import { addNodeMetrics } from './node-metrics.js';
import { MetricSet } from './metric-set.js';
import { temporalMetrics } from './temporal-metrics.js';
import { addExperimentMetrics, addQueueMetrics, addTotals } from './work-metrics.js';

/** The totals are kept for this many times as long as they took to read, so that scrapes cannot load a large ledger. */
const TOTALS_KEPT_FOR = 20;

@Injectable()
export class MetricsService {
  private known: { totals: Totals; untilMs: number } | null = null;

  constructor(private readonly backends: Backends) {}

  async scrape(): Promise<string> {
    const { ledger } = this.backends;
    const {
      TRIALFARM_TEMPORAL_METRICS_URL: temporalUrl,
      TRIALFARM_PUBLIC_URL: api = '',
      TRIALFARM_PUBLIC_TEMPORAL_UI_URL: temporalUi = '',
    } = this.backends.settings;
    const fromTemporal = temporalUrl
      ? temporalMetrics(this.backends.dispatcher.target, temporalUrl)
      : undefined;
    const nodes = (await listNodes(ledger)).filter(({ revoked }) => !revoked);
    const open = await listOpenExperiments(ledger);
    const snapshot = await readFarmSnapshot(
      ledger,
      open.filter(({ state }) => state === 'RUNNING'),
      nodes,
    );

    const metrics = new MetricSet();
    const links = { api, temporal_ui: `${temporalUi}/namespaces/${this.backends.dispatcher.namespace}` };
    metrics.add('info', "Always 1. The board's links begin with its labels.", [[links, 1]]);
    addNodeMetrics(metrics, nodes, snapshot);
    addTotals(
      metrics,
      await this.totals(),
      nodes.map(({ name }) => name),
    );
    await addQueueMetrics(metrics, ledger, snapshot);
    await addExperimentMetrics(metrics, ledger, open, snapshot);
    const { bavail, bsize } = await statfs(tmpdir());
    metrics.add('disk_free_bytes', "On the API's disk, which is an embedded farm's home.", [
      [{}, bavail * bsize],
    ]);
    const temporal = await fromTemporal;
    metrics.add(
      'temporal_up',
      '1 if its metrics could be read.',
      temporal === undefined ? [] : [[{}, temporal !== null]],
    );
    return (await metrics.registry.metrics()) + (temporal ?? '');
  }

  private async totals(): Promise<Totals> {
    const startMs = performance.now();
    if (!this.known || startMs > this.known.untilMs) {
      const totals = await readTotals(this.backends.ledger);
      this.known = { totals, untilMs: startMs + TOTALS_KEPT_FOR * (performance.now() - startMs) };
    }
    return this.known.totals;
  }
}
