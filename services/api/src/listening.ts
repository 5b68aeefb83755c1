import { once } from 'node:events';
import type { Server as HttpServer } from 'node:http';
import { createServer, type Server } from 'node:net';
import type { ApiSettings } from '#libs/host/settings';
import { coversLoopback, LOOPBACK, messageOf } from '#libs/host/system';

/** Where the API's process can be reached. A class, so that Nest can inject it by type. */
export class Listening {
  readonly host: string;
  readonly gatePort: number;

  constructor(settings: ApiSettings) {
    this.host = settings.TRIALFARM_LISTEN ?? LOOPBACK;
    this.gatePort = settings.TRIALFARM_GATE_PORT;
  }

  async open(server: Server, port: number, host: string = this.host): Promise<void> {
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw new Error(`Cannot listen on ${host}, port ${port}: ${messageOf(error)}`);
    });
  }

  /** The farm's own node and the CLI use loopback, whatever other machines use. */
  async openHttp(api: HttpServer, port: number): Promise<void> {
    if (coversLoopback(this.host)) return this.open(api, port);
    await this.open(api, port, LOOPBACK);
    await this.open(
      createServer({ noDelay: true }, (socket) => api.emit('connection', socket)),
      port,
    );
  }
}
