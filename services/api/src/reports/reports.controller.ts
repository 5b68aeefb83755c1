import { pipeline } from 'node:stream/promises';
import { Controller, ForbiddenException, Get, NotFoundException, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { CONTENT_POLICY, renderList } from '#libs/reports/report';
import { EXPORT_ENDINGS, type ExportFormat } from '#libs/reports/words';
import { InputError, parseValue, section } from '#libs/core/spec';
import { Allow, IsReadOnly } from '../access/guard.js';
import { ExperimentsService } from '../experiments/experiments.service.js';
import { revisionOf } from '../experiments/trial-pages.js';
import { WorkerThread } from '../worker-thread.js';

const EXPERIMENTS_LISTED = 50;
const HEADERS = {
  'content-security-policy': `${CONTENT_POLICY}; frame-ancestors 'none'`,
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

const factors = z
  .union([z.string(), z.array(z.string())])
  .transform((given) => [given].flat())
  .default([]);

const querySchema = z.object({
  after: z.string().nullable().default(null),
  revision: z.coerce.number().int().nullable().default(null),
  transcripts: z.stringbool().default(true),
  rows: factors,
  columns: factors,
});

const repeatable = z.union([z.string().transform((one) => [one]), z.array(z.string())]).optional();
const boardQuerySchema = section({
  tag: repeatable,
  hardware: repeatable,
  since: z.string().optional(),
  until: z.string().optional(),
  pool: z.stringbool().optional(),
});

@Controller('reports')
@Allow('users')
export class ReportsController {
  constructor(
    private readonly worker: WorkerThread,
    private readonly experiments: ExperimentsService,
  ) {}

  @Get()
  async list(
    @IsReadOnly() readOnly: boolean,
    @Query() query: unknown,
    @Res() response: Response,
  ): Promise<void> {
    const { after } = parseValue(querySchema, query, 'query');
    const { nodes, pageInfo } = await this.experiments.list(EXPERIMENTS_LISTED, after, readOnly);
    const counted = nodes.map(async (experiment) => ({
      ...experiment,
      counts: await this.experiments.counts(experiment),
    }));
    const page = renderList(await Promise.all(counted), pageInfo.hasNextPage ? pageInfo.endCursor : null);
    response.set(HEADERS).type('html').send(page);
  }

  /** It stands before `:id`, which would take its path. */
  @Get('leaderboard')
  async leaderboard(@Query() query: unknown, @Res() response: Response): Promise<void> {
    const { tag: tags, ...filter } = parseValue(boardQuerySchema, query, 'query');
    const page = await this.worker.run('leaderboardPage', { tags, ...filter });
    response.set(HEADERS).type('html').send(page);
  }

  @Get(':id')
  async report(
    @IsReadOnly() readOnly: boolean,
    @Param('id') id: string,
    @Query() query: unknown,
    @Res() response: Response,
  ): Promise<void> {
    const { revision: asked, transcripts, rows, columns } = parseValue(querySchema, query, 'query');
    const revision = revisionOf(await this.experiments.get(id, readOnly), asked);
    const content = await this.worker.stream('report', {
      id,
      readOnly,
      revision,
      transcripts,
      layout: { rows, columns },
    });
    await pipeline(content, response.set(HEADERS).type('html'));
  }

  @Get(':id/:file')
  async export(
    @IsReadOnly() readOnly: boolean,
    @Param('id') id: string,
    @Param('file') file: string,
    @Query() query: unknown,
    @Res() response: Response,
  ): Promise<void> {
    const [format, ending] =
      Object.entries(EXPORT_ENDINGS).find(([, known]) => file === `results.${known}`) ?? [];
    if (!format)
      throw new NotFoundException(`Ask for results.${Object.values(EXPORT_ENDINGS).join(', results.')}`);
    const { revision: asked, rows, columns } = parseValue(querySchema, query, 'query');
    if (format !== 'markdown' && rows.length + columns.length > 0)
      throw InputError.of('rows and columns', `are for the report and Markdown, not for ${format}`);
    const revision = revisionOf(await this.experiments.get(id, readOnly), asked);
    if (format === 'swe-bench' && readOnly)
      throw new ForbiddenException('This token is read-only, and predictions are not yet audited');
    const content = await this.worker.stream('export', {
      id,
      readOnly,
      revision,
      format: format as ExportFormat,
      layout: { rows, columns },
    });
    await pipeline(content, response.set(HEADERS).attachment(`${id}.${ending}`));
  }
}
