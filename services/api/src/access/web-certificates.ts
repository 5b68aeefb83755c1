import { X509Certificate } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import { FARM_SERVER_NAME } from '#libs/core/protocol';
import { hashOf } from '#libs/core/spec';
import { type Identity, messageOf, readIdentity } from '#libs/host/system';
import { certificateKey } from '#libs/store/artifacts';
import type { Backends } from '../backends.js';
import type { Authority } from '../joining/authority.js';

const RENEW_MS = 60_000;

/**
 * The certificates of the HTTP ports. A client that has logged in asks for FARM_SERVER_NAME, and gets one from the
 * farm's authority at whatever address. Others get the user's, or else one from that authority for the farm's names.
 */
export class WebCertificates {
  private own: { key: string; identity: Identity } | null = null;

  constructor(
    private readonly backends: Backends,
    private readonly authority: Authority,
    private readonly listHosts: () => string[],
  ) {}

  /** A server that takes the connections which it is given. It picks up a renewed certificate by itself. */
  async createServer(accept: (socket: TLSSocket) => void): Promise<Server> {
    let identity = await this.find();
    const server = createServer(
      { ...identity, ALPNProtocols: ['http/1.1'], handshakeTimeout: 10_000 },
      accept,
    );
    server.addContext(FARM_SERVER_NAME, await this.authority.forFarm());
    const renew = async (): Promise<void> => {
      const found = await this.find();
      if (found.cert === identity.cert) return;
      server.setSecureContext((identity = found));
      this.backends.log.info(`Serving a certificate that ends on ${new X509Certificate(found.cert).validTo}`);
    };
    const warn = (error: unknown): void =>
      this.backends.log.warn(`Keeping the last certificate: ${messageOf(error)}`);
    setInterval(() => void renew().catch(warn), RENEW_MS).unref();
    return server.on('tlsClientError', (_, socket) => socket.destroy());
  }

  /** The farm's own is stored, since a browser would warn anew of another one after each restart. */
  private async find(): Promise<Identity> {
    const { settings, store } = this.backends;
    const { TRIALFARM_TLS_CERT_FILE: certFile, TRIALFARM_TLS_KEY_FILE: keyFile } = settings;
    if (certFile && keyFile) return readIdentity(certFile, keyFile);
    const subject = { hosts: [...new Set(this.listHosts())].sort(), year: new Date().getUTCFullYear() };
    const key = certificateKey(hashOf(subject));
    if (this.own?.key === key) return this.own.identity;
    if (!(await store.has(key)))
      await store.putBytes(key, Buffer.from(JSON.stringify(await this.authority.forBrowsers(subject))));
    this.own = { key, identity: (await json(await store.get(key))) as Identity };
    return this.own.identity;
  }
}
