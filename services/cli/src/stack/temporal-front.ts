// Runs beside the embedded Temporal, inside its private network. It inherits ports of the machine's loopback, and leads
// each caller that has the farm's certificate to one of Temporal's own. It imports nothing of ours, to stay small.

import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createServer } from 'node:tls';

export interface FrontOrder {
  certFile: string;
  keyFile: string;
  /** For each inherited descriptor, Temporal's port and what it speaks. */
  doors: { fd: number; port: number; protocol: 'h2' | 'http/1.1' }[];
}

const HANDSHAKE_TIMEOUT_MS = 10_000;
const WATCH_MS = 100;

const [temporalPid = '', json = ''] = process.argv.slice(2);
const { certFile, keyFile, doors } = JSON.parse(json) as FrontOrder;
const cert = readFileSync(certFile);
const mutual = { cert, ca: cert, key: readFileSync(keyFile), requestCert: true, rejectUnauthorized: true };

for (const { fd, port, protocol } of doors) {
  const options = {
    ...mutual,
    ALPNProtocols: [protocol],
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    noDelay: true,
  };
  createServer(options, (caller) => {
    const temporal = connect({ host: '127.0.0.1', port, noDelay: true }).on('error', () => caller.destroy());
    caller.on('error', () => caller.destroy()).on('close', () => temporal.destroy());
    caller.pipe(temporal).pipe(caller);
  })
    .on('tlsClientError', (_, caller) => caller.destroy())
    .listen({ fd });
}

// The next Temporal needs the ports.
setInterval(() => {
  try {
    process.kill(Number(temporalPid), 0);
  } catch {
    process.exit(0);
  }
}, WATCH_MS);
