import { once } from 'node:events';
import type { Server as HttpServer } from 'node:http';
import { createServer, type Server } from 'node:net';
import { coversLoopback, LOOPBACK, messageOf, requiredSetting } from '#libs/system';

/** Where the API's process can be reached. A class, so that Nest can inject it by type. */
export class Listening {
  readonly isShared: boolean = Boolean(process.env.TRIALFARM_LISTEN);
  readonly host: string = process.env.TRIALFARM_LISTEN || LOOPBACK;
  readonly apiPort: number = Number(requiredSetting('TRIALFARM_API_PORT'));
  readonly gatePort: number = Number(requiredSetting('TRIALFARM_GATE_PORT'));

  async open(server: Server, port: number, host: string = this.host): Promise<void> {
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw new Error(`Cannot listen on ${host}, port ${port}: ${messageOf(error)}`);
    });
  }

  /** The farm's own node and the CLI use loopback, whatever other machines use. */
  async openApi(api: HttpServer): Promise<void> {
    if (coversLoopback(this.host)) return this.open(api, this.apiPort);
    await this.open(api, this.apiPort, LOOPBACK);
    await this.open(
      createServer({ noDelay: true }, (socket) => api.emit('connection', socket)),
      this.apiPort,
    );
  }
}
