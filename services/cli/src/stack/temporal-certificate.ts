import { KeyObject, webcrypto } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { findTemporalFiles, TEMPORAL_SERVER_NAME } from './environment.js';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

export function hasTemporalCertificate(): boolean {
  return Object.values(findTemporalFiles()).every((file) => existsSync(file));
}

/** One certificate, signed by itself. The embedded Temporal's front and its callers show it to each other. */
export async function createTemporalCertificate(): Promise<void> {
  const x509 = await import('@peculiar/x509');
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=${TEMPORAL_SERVER_NAME}`,
    notBefore: new Date('2000-01-01'),
    notAfter: new Date('2199-01-01'),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: TEMPORAL_SERVER_NAME }])],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  const { certFile, keyFile } = findTemporalFiles();
  await mkdir(dirname(keyFile), { recursive: true, mode: 0o700 });
  await writeFile(keyFile, key, { mode: 0o600, flush: true });
  // Last, and whole, since it says that both are there.
  await writeFile(`${certFile}.new`, certificate.toString('pem'), { flush: true });
  await rename(`${certFile}.new`, certFile);
}
