import { join } from 'node:path';
import { Controller, Get, Put, Query, Req, UseGuards } from '@nestjs/common';
import type { Request } from 'express';
import { type HoldoutRecord, listTraces } from '#libs/ledger';
import type { SealedTraces } from '#libs/protocol';
import { nameSchema, parseValue } from '#libs/spec';
import { withTemporaryFolder } from '#libs/system';
import { TASK_LIMITS } from '#libs/tasks';
import { AdminGuard } from '../access/admin.guard.js';
import { Farm } from '../farm.js';
import { receiveFile } from '../files/transfer.js';
import { HoldoutsService } from './holdouts.service.js';

@Controller('holdouts')
@UseGuards(AdminGuard)
export class HoldoutsController {
  constructor(
    private readonly holdouts: HoldoutsService,
    private readonly farm: Farm,
  ) {}

  @Put()
  seal(@Query('name') given: unknown, @Req() request: Request): Promise<HoldoutRecord> {
    const name = parseValue(nameSchema.optional(), given, 'name') ?? null;
    return withTemporaryFolder(async (folder) => {
      await receiveFile(request, join(folder, 'archive'), TASK_LIMITS.maxBytes);
      return this.holdouts.seal(name, join(folder, 'archive'), join(folder, 'set'));
    });
  }

  @Get('traces')
  traces(): Promise<SealedTraces[]> {
    return listTraces(this.farm.ledger);
  }
}
