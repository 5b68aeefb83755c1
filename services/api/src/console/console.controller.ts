import { Controller, Get, NotFoundException, Param, Res } from '@nestjs/common';
import type { Response } from 'express';
import { builtFile } from '#libs/host/system';
import { Allow } from '../access/guard.js';

const FOLDER = builtFile('services/console');
/** Only the console's own files run. Trusted types refuse any text that would be read as HTML. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map(
    (directive) => `${directive} 'none'`,
  ),
  "require-trusted-types-for 'script'",
].join('; ');

@Controller('console')
@Allow('users')
export class ConsoleController {
  /** Each has its content's hash in its name. */
  @Get('assets/:name')
  asset(@Param('name') name: string, @Res() response: Response): Promise<void> {
    const headers = { 'cache-control': 'private, max-age=31536000, immutable' };
    return this.send(response, name, `${FOLDER}/assets`, headers);
  }

  /** The page itself knows which view an address stands for. */
  @Get(['/', '*path'])
  page(@Res() response: Response): Promise<void> {
    return this.send(response, 'index.html', FOLDER, { 'cache-control': 'no-store' });
  }

  private send(response: Response, name: string, root: string, headers: object): Promise<void> {
    const options = { root, headers: { ...headers, 'content-security-policy': POLICY } };
    return new Promise((resolve, reject) =>
      response.sendFile(name, options, (error?: Error) =>
        error && !response.headersSent
          ? reject(new NotFoundException('The console has no such file'))
          : resolve(),
      ),
    );
  }
}
