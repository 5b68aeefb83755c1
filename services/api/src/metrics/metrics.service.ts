import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { listNodes, openExperiments, readSituation, readTotals, type Totals } from '#libs/ledger';
import { Farm } from '../farm.js';
import { addNodeMetrics } from './node-metrics.js';
import { Sheet } from './sheet.js';
import { temporalMetrics } from './temporal-metrics.js';
import { addExperimentMetrics, addQueueMetrics, addTotals } from './work-metrics.js';

/** The totals are kept for this many times as long as they took to read, so that scrapes cannot load a large ledger. */
const TOTALS_KEPT_FOR = 20;

@Injectable()
export class MetricsService {
  private known: { totals: Totals; untilMs: number } | null = null;

  constructor(private readonly farm: Farm) {}

  async scrape(): Promise<string> {
    const { ledger } = this.farm;
    const {
      TRIALFARM_TEMPORAL_METRICS_URL: temporalUrl,
      TRIALFARM_PUBLIC_URL: api = '',
      TRIALFARM_PUBLIC_TEMPORAL_UI_URL: temporalUi = '',
    } = process.env;
    const fromTemporal = temporalUrl ? temporalMetrics(temporalUrl) : undefined;
    const nodes = (await listNodes(ledger)).filter(({ revoked }) => !revoked);
    const open = await openExperiments(ledger);
    const situation = await readSituation(
      ledger,
      open.filter(({ state }) => state === 'RUNNING'),
      nodes,
    );

    const sheet = new Sheet();
    const links = { api, temporal_ui: `${temporalUi}/namespaces/${this.farm.dispatcher.settings.namespace}` };
    sheet.add('info', "Always 1. The board's links begin with its labels.", [[links, 1]]);
    addNodeMetrics(sheet, nodes, situation);
    addTotals(
      sheet,
      await this.totals(),
      nodes.map(({ name }) => name),
    );
    await addQueueMetrics(sheet, ledger, situation);
    await addExperimentMetrics(sheet, ledger, open, situation);
    const { bavail, bsize } = await statfs(tmpdir());
    sheet.add('disk_free_bytes', "On the API's disk, which is an embedded farm's home.", [
      [{}, bavail * bsize],
    ]);
    const temporal = await fromTemporal;
    sheet.add(
      'temporal_up',
      '1 if its metrics could be read.',
      temporal === undefined ? [] : [[{}, temporal !== null]],
    );
    return (await sheet.registry.metrics()) + (temporal ?? '');
  }

  private async totals(): Promise<Totals> {
    const startMs = performance.now();
    if (!this.known || startMs > this.known.untilMs) {
      const totals = await readTotals(this.farm.ledger);
      this.known = { totals, untilMs: startMs + TOTALS_KEPT_FOR * (performance.now() - startMs) };
    }
    return this.known.totals;
  }
}
