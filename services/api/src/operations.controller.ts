import { Controller, Get, Header } from '@nestjs/common';
import { Registry } from 'prom-client';
import { listNodes } from '#libs/ledger';
import { singleFlight } from '#libs/system';
import { Farm } from './farm.js';
import { MetricsService } from './metrics/metrics.service.js';

@Controller()
export class OperationsController {
  private readonly shared = singleFlight<string>();

  constructor(
    private readonly farm: Farm,
    private readonly service: MetricsService,
  ) {}

  /** 200 once the ledger and the artifact store both answer. */
  @Get('health')
  health(): Promise<string> {
    return this.shared('health', async () => {
      await Promise.all([listNodes(this.farm.ledger), this.farm.store.createBucket()]);
      return 'ok\n';
    });
  }

  @Get('metrics')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  metrics(): Promise<string> {
    return this.shared('metrics', () => this.service.scrape());
  }
}
