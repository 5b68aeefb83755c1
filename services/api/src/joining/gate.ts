import type { Server as HttpServer } from 'node:http';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import { type Ledger, filterValidCertificates, findInvitedNode } from '#libs/store/ledger';
import type { JoinFile } from '#libs/core/protocol';
import { certificateHash } from './authority.js';
import type { TemporalDoor } from './temporal-door.js';

const HANDSHAKE_TIMEOUT_MS = 10_000;
/** Finds the connections of a machine that fell asleep. */
const KEEP_ALIVE_AFTER_MS = 30_000;

/**
 * The one port that joined nodes use, behind mutual TLS. HTTP/2 leads to Temporal, as far as the work of
 * the certificate's node goes. Anything else leads to the API, which asks for the node's token.
 */
export class Gate {
  /** Each open connection, with the hash of its certificate. */
  private readonly connections = new Map<TLSSocket, string>();

  constructor(
    private readonly ledger: Ledger,
    private readonly temporal: TemporalDoor,
  ) {}

  serve(identity: JoinFile['tls'], api: HttpServer): Server {
    const options = {
      ...identity,
      requestCert: true,
      rejectUnauthorized: true,
      ALPNProtocols: ['h2', 'http/1.1'],
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: KEEP_ALIVE_AFTER_MS,
    };
    return createServer(options, (socket) => {
      const certificate = certificateHash(socket.getPeerCertificate().raw);
      this.connections.set(socket, certificate);
      socket.on('close', () => this.connections.delete(socket)).on('error', () => socket.destroy());
      if (socket.alpnProtocol !== 'h2') api.emit('connection', socket);
      else this.leadToTemporal(socket, certificate).catch(() => socket.destroy());
    }).on('tlsClientError', (_, socket) => socket.destroy());
  }

  /** Closes the connections whose certificate no longer belongs to a node. */
  async review(): Promise<void> {
    const open = [...this.connections];
    if (open.length === 0) return;
    const valid = await filterValidCertificates(this.ledger, [...new Set(this.connections.values())]);
    for (const [socket, certificate] of open) if (!valid.has(certificate)) socket.destroy();
  }

  private async leadToTemporal(socket: TLSSocket, certificate: string): Promise<void> {
    const node = await findInvitedNode(this.ledger, certificate);
    if (!node || socket.destroyed) socket.destroy();
    else this.temporal.serve(socket, node);
  }
}
