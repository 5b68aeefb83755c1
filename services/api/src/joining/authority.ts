import { hash, KeyObject, webcrypto, X509Certificate as Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { json } from 'node:stream/consumers';
import * as x509 from '@peculiar/x509';
import { type ArtifactStore, AUTHORITY_KEY } from '#libs/store/artifacts';
import { FARM_SERVER_NAME, type JoinFile } from '#libs/core/protocol';
import type { Identity } from '#libs/host/system';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const AUTHORITY_NAME = 'CN=Trialfarm authority';
// The ledger says which certificates count. A date would only lock out a node whose clock is wrong.
const VALIDITY = { notBefore: new Date('2000-01-01'), notAfter: new Date('2199-01-01') };

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

function identityOf(certificate: x509.X509Certificate, { privateKey }: webcrypto.CryptoKeyPair): Identity {
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { cert: certificate.toString('pem'), key };
}

async function createRoot(): Promise<Identity> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...VALIDITY,
    name: AUTHORITY_NAME,
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });
  return identityOf(certificate, keys);
}

/** Takes PEM or DER. */
export function certificateHash(certificate: string | Buffer): string {
  return hash('sha256', new Certificate(certificate).raw);
}

/** Signs the certificates by which the farm and its joined nodes know each other. */
export class Authority {
  /** Makes it on first use. It lies in the store, encrypted, so that the API needs no disk and a backup has it. */
  static async open(store: ArtifactStore): Promise<Authority> {
    if (!(await store.has(AUTHORITY_KEY)))
      await store.putBytes(AUTHORITY_KEY, Buffer.from(JSON.stringify(await createRoot())));
    const root = await json(await store.get(AUTHORITY_KEY)).catch((error: unknown) => {
      throw new Error(
        `Cannot decrypt ${AUTHORITY_KEY}. Is TRIALFARM_SEAL_KEY the one that this farm began with?`,
        { cause: error },
      );
    });
    return new Authority(root as Identity);
  }

  private constructor(private readonly root: Identity) {}

  get certificate(): string {
    return this.root.cert;
  }

  forFarm(): Promise<JoinFile['tls']> {
    return this.issue(FARM_SERVER_NAME, [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: FARM_SERVER_NAME }]),
    ]);
  }

  /** Good for that year and the next, since Apple's systems refuse a life of over 825 days. */
  async forBrowsers({ hosts, year }: { hosts: string[]; year: number }): Promise<Identity> {
    const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const);
    const extensions = [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(names),
    ];
    const validity = {
      notBefore: new Date(Date.UTC(year - 1, 11)),
      notAfter: new Date(Date.UTC(year + 2, 0)),
    };
    const { cert, key } = await this.issue(FARM_SERVER_NAME, extensions, validity);
    return { cert, key };
  }

  /** For clients only, so that no node can pose as the farm. */
  forNode(name: string): Promise<JoinFile['tls']> {
    return this.issue(name, [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])]);
  }

  private async issue(
    name: string,
    extensions: x509.Extension[],
    validity: typeof VALIDITY = VALIDITY,
  ): Promise<JoinFile['tls']> {
    const keys = await newKeys();
    const rootKey = x509.PemConverter.decodeFirst(this.root.key);
    const certificate = await x509.X509CertificateGenerator.create({
      ...validity,
      subject: [{ CN: [name] }],
      issuer: AUTHORITY_NAME,
      publicKey: keys.publicKey,
      signingKey: await webcrypto.subtle.importKey('pkcs8', rootKey, ALGORITHM, false, ['sign']),
      signingAlgorithm: ALGORITHM,
      extensions,
    });
    return { ca: this.root.cert, ...identityOf(certificate, keys) };
  }
}
