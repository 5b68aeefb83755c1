import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Controller, Get, NotFoundException, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { CONTENT_POLICY, EXPORT_ENDINGS, type ExportFormat } from '#libs/report';
import { parseValue } from '#libs/spec';
import { IsViewer } from '../access/admin.guard.js';
import { ExperimentsService } from '../experiments/experiments.service.js';
import { ReportsService } from './reports.service.js';

const HEADERS = {
  'content-security-policy': `${CONTENT_POLICY}; frame-ancestors 'none'`,
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

const querySchema = z.object({
  after: z.string().nullable().default(null),
  revision: z.coerce.number().int().nullable().default(null),
  transcripts: z.stringbool().default(true),
});

@Controller('reports')
export class ReportsController {
  constructor(
    private readonly service: ReportsService,
    private readonly experiments: ExperimentsService,
  ) {}

  @Get()
  async list(@Query() query: unknown, @Res() response: Response): Promise<void> {
    const page = await this.service.list(parseValue(querySchema, query, 'query').after);
    response.set(HEADERS).type('html').send(page);
  }

  @Get(':id')
  async report(
    @IsViewer() isViewer: boolean,
    @Param('id') id: string,
    @Query() query: unknown,
    @Res() response: Response,
  ): Promise<void> {
    const { revision, transcripts } = parseValue(querySchema, query, 'query');
    const pieces = await this.service.report(await this.experiments.get(id, isViewer), revision, transcripts);
    await pipeline(Readable.from(pieces), response.set(HEADERS).type('html'));
  }

  @Get(':id/:file')
  async export(
    @IsViewer() isViewer: boolean,
    @Param('id') id: string,
    @Param('file') file: string,
    @Query() query: unknown,
    @Res() response: Response,
  ): Promise<void> {
    const [format, ending] =
      Object.entries(EXPORT_ENDINGS).find(([, known]) => file === `results.${known}`) ?? [];
    if (!format)
      throw new NotFoundException(`Ask for results.${Object.values(EXPORT_ENDINGS).join(', results.')}`);
    const content = await this.service.export(
      await this.experiments.get(id, isViewer),
      parseValue(querySchema, query, 'query').revision,
      format as ExportFormat,
    );
    await pipeline(content, response.set(HEADERS).attachment(`${id}.${ending}`));
  }
}
