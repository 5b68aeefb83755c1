import { Controller, Get, Header } from '@nestjs/common';
import { Gauge, Registry } from 'prom-client';
import { countOpenTrials, listNodes } from '#libs/ledger';
import { Farm } from './farm.js';

@Controller()
export class OperationsController {
  constructor(private readonly farm: Farm) {}

  /** 200 once the ledger and the artifact store both answer. */
  @Get('health')
  async health(): Promise<string> {
    await Promise.all([listNodes(this.farm.ledger), this.farm.store.createBucket()]);
    return 'ok\n';
  }

  @Get('metrics')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  async metrics(): Promise<string> {
    const { ledger } = this.farm;
    const registry = new Registry();
    const gauge = (name: string, help: string, value: number): void =>
      new Gauge({ name, help, registers: [registry] }).set(value);
    gauge(
      'trialfarm_nodes_online',
      'Nodes that have reported lately.',
      (await listNodes(ledger)).filter(({ online }) => online).length,
    );
    gauge('trialfarm_trials_open', 'Trials that have no status yet.', await countOpenTrials(ledger));
    return registry.metrics();
  }
}
