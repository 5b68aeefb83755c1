// Who is at the other end of a connection, as far as the system tells.

import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { isLoopback } from '#libs/host/system';

const known = new WeakMap<Socket, Promise<string>>();

/** As /proc/net/tcp writes the port, and an IPv4 address, also one within IPv6. */
function toTableForm(address: string = '', port: number = 0): string {
  const bytes = address.includes('.') ? address.replace('::ffff:', '').split('.').map(Number) : [0, 0, 0, 1];
  const hex = `${Buffer.from(bytes).reverse().toString('hex')}:${port.toString(16).padStart(4, '0')}`;
  return hex.toUpperCase();
}

async function findPeer({
  remoteAddress = '',
  remotePort,
  localAddress,
  localPort,
}: Socket): Promise<string> {
  const address = remoteAddress.replace('::ffff:', '');
  if (!isLoopback(address) && remoteAddress !== localAddress) return address;
  const from = toTableForm(remoteAddress, remotePort);
  const to = toTableForm(localAddress, localPort);
  for (const table of ['tcp', 'tcp6']) {
    // Only Linux has these.
    const text = await readFile(`/proc/net/${table}`, 'latin1').catch(() => '');
    // A socket without an inode has been closed, and names no user any more.
    const row = new RegExp(`${from} \\w*${to}(?: +\\S+){4} +(\\d+) +\\S+ +[1-9]`).exec(text);
    if (row) return `user ${row[1]}`;
  }
  return address;
}

/** `user UID` for a process of this Linux machine, and otherwise the network address. */
export function peerOf(socket: Socket): Promise<string> {
  const peer = known.get(socket) ?? findPeer(socket);
  known.set(socket, peer);
  return peer;
}

/** Root counts as anyone: it can read every secret anyway, and WSL relays the browser's connections as root. */
export function isOtherUser(peer: string, expected: string): boolean {
  return peer !== expected && peer !== 'user 0' && peer.startsWith('user ') && expected.startsWith('user ');
}
