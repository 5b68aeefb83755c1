import { Body, Controller, HttpCode, Post, UseGuards } from '@nestjs/common';
import { enrolNode } from '#libs/ledger';
import { enrolmentSchema } from '#libs/protocol';
import { parseValue } from '#libs/spec';
import { AdminGuard } from '../access/admin.guard.js';
import { Farm } from '../farm.js';

@Controller('nodes')
@UseGuards(AdminGuard)
export class EnrolmentController {
  constructor(private readonly farm: Farm) {}

  @Post()
  @HttpCode(200)
  async enrol(@Body() body: unknown): Promise<{ token: string }> {
    return { token: await enrolNode(this.farm.ledger, parseValue(enrolmentSchema, body, 'enrolment')) };
  }
}
