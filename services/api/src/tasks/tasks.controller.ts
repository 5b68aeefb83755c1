import { join } from 'node:path';
import { Controller, Put, Query, Req, UseGuards } from '@nestjs/common';
import type { Request } from 'express';
import { nameSchema, parseValue } from '#libs/spec';
import { withTemporaryFolder } from '#libs/system';
import { TASK_LIMITS } from '#libs/tasks';
import { AdminGuard } from '../access/admin.guard.js';
import { receiveFile } from '../files/transfer.js';
import { TasksService } from './tasks.service.js';

@Controller('tasks')
@UseGuards(AdminGuard)
export class TasksController {
  constructor(private readonly tasks: TasksService) {}

  @Put()
  push(@Query('name') given: unknown, @Req() request: Request): Promise<{ name: string; hash: string }> {
    const name = parseValue(nameSchema, given, 'name');
    return withTemporaryFolder(async (folder) => {
      await receiveFile(request, join(folder, 'archive'), TASK_LIMITS.maxBytes);
      return this.tasks.push(
        name,
        join(folder, 'archive'),
        join(folder, 'task'),
        request.query.revises === 'true',
      );
    });
  }
}
