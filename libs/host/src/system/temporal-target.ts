import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { InputError } from '#libs/core/spec';
import type { TemporalSettings } from '#libs/host/settings';
import { messageOf } from './errors.js';
import { openRequest } from './http.js';

/** In the form that Temporal's SDK takes. */
interface TemporalTls {
  serverNameOverride?: string;
  serverRootCACertificate?: Buffer;
  clientCertPair?: { crt: Buffer; key: Buffer };
}

/** How to reach Temporal. Without `tls` the connection is plain. */
export interface TemporalTarget {
  address: string;
  namespace: string;
  tls?: TemporalTls | false;
  apiKey?: string;
}

type FileSetting = `TRIALFARM_TEMPORAL_${'CA' | 'CERT' | 'KEY'}_FILE`;

/** Temporal's clients would only say that they cannot connect. */
function readPem(settings: TemporalSettings, name: FileSetting): Buffer | undefined {
  const file = settings[name];
  if (file === undefined) return undefined;
  const isKey = name === 'TRIALFARM_TEMPORAL_KEY_FILE';
  try {
    const pem = readFileSync(file);
    if (isKey) createPrivateKey(pem);
    else new X509Certificate(pem.toString());
    return pem;
  } catch (error) {
    const wanted = isKey ? 'a key without a password' : 'a certificate';
    throw InputError.of(name, `cannot read ${wanted}, in PEM, from ${file}: ${messageOf(error)}`);
  }
}

function readClientPair(settings: TemporalSettings): TemporalTls['clientCertPair'] {
  const crt = readPem(settings, 'TRIALFARM_TEMPORAL_CERT_FILE');
  const key = readPem(settings, 'TRIALFARM_TEMPORAL_KEY_FILE');
  if (!crt && !key) return undefined;
  if (!crt)
    throw InputError.of('TRIALFARM_TEMPORAL_CERT_FILE', 'must be set along with TRIALFARM_TEMPORAL_KEY_FILE');
  if (!key)
    throw InputError.of('TRIALFARM_TEMPORAL_KEY_FILE', 'must be set along with TRIALFARM_TEMPORAL_CERT_FILE');
  if (!new X509Certificate(crt).checkPrivateKey(createPrivateKey(key)))
    throw InputError.of('TRIALFARM_TEMPORAL_KEY_FILE', 'is not the key of TRIALFARM_TEMPORAL_CERT_FILE');
  return { crt, key };
}

/** Reads the files that the settings name. It throws an InputError for one that will not do. */
export function readTemporalTarget(settings: TemporalSettings): TemporalTarget {
  const { TRIALFARM_TEMPORAL_API_KEY: apiKey, TRIALFARM_TEMPORAL_TLS: wantsTls } = settings;
  const tls = {
    serverNameOverride: settings.TRIALFARM_TEMPORAL_SERVER_NAME,
    serverRootCACertificate: readPem(settings, 'TRIALFARM_TEMPORAL_CA_FILE'),
    clientCertPair: readClientPair(settings),
  };
  const needsTls = Object.values(tls).some(Boolean);
  if (needsTls && wantsTls === false)
    throw InputError.of('TRIALFARM_TEMPORAL_TLS', "is false, but a certificate or a server's name is set");
  return {
    address: settings.TRIALFARM_TEMPORAL_ADDRESS,
    namespace: settings.TRIALFARM_TEMPORAL_NAMESPACE,
    tls: (wantsTls ?? (needsTls || apiKey !== undefined)) && tls,
    apiKey,
  };
}

/** For a request to Temporal's UI or metrics. On the frontend's own host, they get the frontend's certificates. */
export function findTemporalWebOptions({ address, tls }: TemporalTarget, url: URL): RequestOptions {
  if (!tls || url.hostname !== new URL(`https://${address}`).hostname) return {};
  const { serverNameOverride: servername, serverRootCACertificate: ca, clientCertPair: pair } = tls;
  return { servername, ca, cert: pair?.crt, key: pair?.key };
}

/** A page of Temporal's UI or metrics. Null if it answers with an error. */
export async function readTemporalPage(
  target: TemporalTarget,
  address: string,
  signal: AbortSignal,
): Promise<string | null> {
  const url = new URL(address);
  const { request, response } = openRequest(url, { ...findTemporalWebOptions(target, url), signal });
  request.end();
  const answer = await response;
  const body = await text(answer);
  return answer.statusCode === 200 ? body : null;
}
