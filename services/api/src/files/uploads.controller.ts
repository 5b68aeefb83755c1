import { Controller, Param, Put, Req, UseGuards } from '@nestjs/common';
import type { Request } from 'express';
import { UPLOAD_LIMITS } from '#libs/agents';
import { uploadKey } from '#libs/artifacts';
import { AdminGuard } from '../access/admin.guard.js';
import { Farm } from '../farm.js';
import { storeUpload } from './transfer.js';

/** Takes the builds, plugins and other files that arms add to their agents. */
@Controller('uploads')
@UseGuards(AdminGuard)
export class UploadsController {
  constructor(private readonly farm: Farm) {}

  @Put(':sha256')
  upload(@Param('sha256') sha256: string, @Req() request: Request): Promise<object> {
    return storeUpload(this.farm.store, request, {
      key: uploadKey(sha256),
      sha256,
      maxBytes: UPLOAD_LIMITS.maxBytes,
    });
  }
}
