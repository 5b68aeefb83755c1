import { once } from 'node:events';
import { createServer as createHttpServer, type Server as HttpServer, type RequestListener } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import { InputError } from '#libs/core/spec';
import type { ApiSettings } from '#libs/host/settings';
import { coversLoopback, LOOPBACK, messageOf } from '#libs/host/system';
import type { WebCertificates } from './access/web-certificates.js';

const TLS_HANDSHAKE = 0x16;
const FIRST_BYTE_MS = 30_000;
const PLAIN_ADDRESSES = [LOOPBACK, `::ffff:${LOOPBACK}`, '::1'];

/** A browser is led on. A program is not, so that its user learns that the token has travelled in the clear. */
const demandTls: RequestListener = ({ method, headers, url = '' }, response) => {
  const location = URL.parse(`https://${headers.host}${url}`)?.href;
  const isLed = location && method === 'GET' && !headers.authorization;
  response.writeHead(isLed ? 307 : 400, {
    connection: 'close',
    'content-type': 'text/plain',
    ...(isLed && { location }),
  });
  response.end(
    'This port speaks TLS. Use https, with the file from `trialfarm token create NAME --out FILE` and `trialfarm login FILE`.\n',
  );
};

/** An HTTP server times out slow requests only once it has heard that it listens. */
function feed(server: HttpServer): (socket: Socket) => void {
  server.emit('listening');
  return (socket) => void server.emit('connection', socket);
}

/** Where the API's process can be reached. A class, so that Nest can inject it by type. */
export class Listening {
  readonly host: string;
  readonly gatePort: number;
  /** Whether the HTTP ports demand it, at every address but 127.0.0.1. */
  readonly hasTls: boolean;

  constructor(settings: ApiSettings) {
    this.host = settings.TRIALFARM_LISTEN ?? LOOPBACK;
    this.gatePort = settings.TRIALFARM_GATE_PORT;
    const { TRIALFARM_TLS_CERT_FILE: certFile, TRIALFARM_TLS_KEY_FILE: keyFile } = settings;
    if (Boolean(certFile) !== Boolean(keyFile) || (certFile && settings.TRIALFARM_PLAIN_HTTP))
      throw InputError.of(
        'TRIALFARM_TLS_CERT_FILE',
        'goes with TRIALFARM_TLS_KEY_FILE, and not with TRIALFARM_PLAIN_HTTP',
      );
    this.hasTls = settings.TRIALFARM_LISTEN !== undefined && !settings.TRIALFARM_PLAIN_HTTP;
  }

  async open(server: Server, port: number, host: string = this.host): Promise<void> {
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw new Error(`Cannot listen on ${host}, port ${port}: ${messageOf(error)}`);
    });
  }

  /** The farm's own node and the CLI use plain HTTP on loopback, whatever other machines use. */
  async openHttp(http: HttpServer, port: number, certificates: WebCertificates): Promise<void> {
    const serve = feed(http);
    const accept = this.hasTls ? await this.sortByProtocol(serve, certificates) : serve;
    for (const host of coversLoopback(this.host) ? [this.host] : [LOOPBACK, this.host])
      await this.open(createServer({ noDelay: true }, accept), port, host);
  }

  /** One port speaks both protocols, since a server on 0.0.0.0 leaves no room for another on loopback. */
  private async sortByProtocol(
    serve: (socket: Socket) => void,
    certificates: WebCertificates,
  ): Promise<(socket: Socket) => void> {
    const tls = await certificates.createServer(serve);
    const refuse = feed(createHttpServer(demandTls));
    return (socket) => {
      const drop = (): void => void socket.destroy();
      socket.on('error', drop).setTimeout(FIRST_BYTE_MS, drop);
      socket.once('data', (start: Buffer) => {
        socket.setTimeout(0, drop).pause().unshift(start);
        if (start[0] === TLS_HANDSHAKE) return void tls.emit('connection', socket);
        (PLAIN_ADDRESSES.includes(socket.localAddress ?? '') ? serve : refuse)(socket);
        socket.resume();
      });
    };
  }
}
