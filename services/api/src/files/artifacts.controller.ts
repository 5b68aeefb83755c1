import { Controller, ForbiddenException, Get, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import type { TaskPart } from '#libs/core/protocol';
import { artifactKey, taskKey } from '#libs/store/artifacts';
import { Allow } from '../access/guard.js';
import { Backends } from '../backends.js';
import { ArtifactLinks } from './artifact-links.js';
import { sendObject } from './transfer.js';

@Controller('artifacts')
// Each address carries a signature.
@Allow('anyone')
export class ArtifactsController {
  constructor(
    private readonly backends: Backends,
    private readonly links: ArtifactLinks,
  ) {}

  @Get(':sha256/:name')
  download(
    @Param('sha256') sha256: string,
    @Param('name') name: string,
    @Query('expires') expires: unknown,
    @Query('signature') signature: unknown,
    @Query('sealed') sealed: unknown,
    @Res() response: Response,
  ): Promise<void> {
    const key = artifactKey({ name, sha256, sealed: sealed === 'true' });
    return this.send(key, name, expires, signature, response);
  }

  @Get('tasks/:hash/:part')
  downloadTask(
    @Param('hash') hash: string,
    @Param('part') part: TaskPart,
    @Query('expires') expires: unknown,
    @Query('signature') signature: unknown,
    @Query('sealed') sealed: unknown,
    @Res() response: Response,
  ): Promise<void> {
    return this.send(
      taskKey({ hash, sealed: sealed === 'true' }, part),
      'task',
      expires,
      signature,
      response,
    );
  }

  private send(
    key: string,
    what: string,
    expires: unknown,
    signature: unknown,
    response: Response,
  ): Promise<void> {
    if (!this.links.allows(key, String(expires), String(signature))) {
      throw new ForbiddenException(
        "This address has expired or is not valid. Ask for the artifact's url again.",
      );
    }
    return sendObject(this.backends.store, key, what, response);
  }
}
