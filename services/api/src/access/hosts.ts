import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { TLSSocket } from 'node:tls';
import type { ApiSettings } from '#libs/host/settings';
import type { Refusal } from '../refusal.js';

/** Without the brackets of an IPv6 address, or a name's last dot. */
export function hostOf(url: string = ''): string | undefined {
  return URL.parse(url)?.hostname.replace(/^\[|[\].]$/g, '');
}

/** The farm's names. Any other name may be another site's, whose owner has pointed it at this machine. */
export class Hosts {
  readonly names: string[];

  constructor(settings: ApiSettings) {
    const given = [settings.TRIALFARM_PUBLIC_URL, settings.TRIALFARM_PUBLIC_TEMPORAL_UI_URL].map(hostOf);
    const own = hostname().toLowerCase();
    const all = [
      ...settings.TRIALFARM_ALLOWED_HOSTS,
      ...given,
      own,
      `${own.split('.')[0]}.local`,
      'localhost',
    ];
    this.names = [...new Set(all.flatMap((name) => name ?? []))];
  }

  check({ headers, socket }: IncomingMessage): Refusal | null {
    const host = hostOf(`http://${headers.host ?? ''}`) ?? '';
    const tls = socket as Partial<TLSSocket>;
    // A node has shown its certificate, and may know the farm by any name.
    if (isIP(host) || this.names.includes(host) || tls.authorized) return null;
    if (host && tls.getX509Certificate?.()?.checkHost(host)) return null;
    const message = `The farm does not answer to the name "${host}". If it should, name it in \`up --allow-host\` or TRIALFARM_ALLOWED_HOSTS.`;
    return { status: 403, code: 'FORBIDDEN', message };
  }
}
