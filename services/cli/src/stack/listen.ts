import { once } from 'node:events';
import { type AddressInfo, createServer, isIP } from 'node:net';
import { z } from 'zod';
import { InputError, parseValue } from '#libs/core/spec';
import { messageOf, readIdentity, userPath } from '#libs/host/system';
import type { FarmSettings } from './farm-settings.js';

export interface ListenOptions {
  listen?: string;
  plainHttp?: boolean;
  tlsCert?: string;
  tlsKey?: string;
  allowHost?: string[];
}

type Reach = Pick<FarmSettings, 'listen' | 'plainHttp' | 'certificate' | 'allowedHosts'>;

const hostName = z.union([z.hostname(), z.ipv6()], 'expected a host name, without a port');

/** The IP address that a host stands for, proven to be one of this machine's. */
async function ownAddress(host: string): Promise<string> {
  // Node would take an empty host for every interface.
  if (!host.trim()) throw InputError.of('--listen', 'needs a host, such as 0.0.0.0');
  const server = createServer().listen(0, host.replace(/^\[(.*)\]$/, '$1'));
  await once(server, 'listening').catch((error: unknown) => {
    throw InputError.of(
      '--listen',
      `"${host}" is not an address of this machine (${messageOf(error)}); give one without a port, or 0.0.0.0 for all`,
    );
  });
  const { address } = server.address() as AddressInfo;
  server.close();
  return address;
}

export function reachOf({ listen, plainHttp, certificate, allowedHosts }: Reach): Reach {
  return { listen, plainHttp, certificate, allowedHosts };
}

/** `--listen` says anew whether and how the farm speaks TLS. Without it, the home's choice stands. */
export async function chooseReach(options: ListenOptions, known: Reach): Promise<Reach> {
  const { listen: given, plainHttp = false, tlsCert, tlsKey, allowHost } = options;
  if (given === undefined && (plainHttp || tlsCert || tlsKey))
    throw InputError.of(plainHttp ? '--plain-http' : '--tls-cert', 'goes with --listen');
  if (Boolean(tlsCert) !== Boolean(tlsKey)) throw InputError.of('--tls-cert and --tls-key', 'go together');
  const reach = reachOf(known);
  if (allowHost)
    reach.allowedHosts = allowHost.filter(Boolean).map((name) => parseValue(hostName, name, '--allow-host'));
  const host = given ?? known.listen;
  reach.listen = host === null ? null : await ownAddress(host);
  if (given !== undefined) {
    reach.plainHttp = plainHttp;
    reach.certificate = tlsCert && tlsKey ? { certFile: userPath(tlsCert), keyFile: userPath(tlsKey) } : null;
    if (!isIP(given) && hostName.safeParse(given).success)
      reach.allowedHosts = [...new Set([given, ...reach.allowedHosts])];
  }
  if (reach.certificate) await readIdentity(reach.certificate.certFile, reach.certificate.keyFile);
  return reach;
}
