import { Body, Controller, HttpCode, Post, UseGuards } from '@nestjs/common';
import { enrolmentSchema, invitationSchema, type JoinFile } from '#libs/protocol';
import { parseValue } from '#libs/spec';
import { AdminGuard } from '../access/admin.guard.js';
import { MembersService } from '../joining/members.service.js';

@Controller('nodes')
@UseGuards(AdminGuard)
export class EnrolmentController {
  constructor(private readonly members: MembersService) {}

  @Post()
  @HttpCode(200)
  async enrol(@Body() body: unknown): Promise<{ token: string }> {
    return { token: await this.members.enrol(parseValue(enrolmentSchema, body, 'enrolment')) };
  }

  @Post('invitations')
  @HttpCode(200)
  invite(@Body() body: unknown): Promise<JoinFile> {
    return this.members.invite(parseValue(invitationSchema, body, 'invitation'));
  }
}
