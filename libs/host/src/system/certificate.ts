import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { InputError } from '#libs/core/spec';
import { messageOf } from './errors.js';

/** PEM texts. */
export interface Identity {
  cert: string;
  key: string;
}

/** Reads a user's certificate and its key, and proves that they belong together. */
export async function readIdentity(certFile: string, keyFile: string): Promise<Identity> {
  const read = (file: string): Promise<string> =>
    readFile(file, 'utf8').catch((error: unknown) => {
      throw InputError.of(file, `cannot be read: ${messageOf(error)}`);
    });
  const identity = { cert: await read(certFile), key: await read(keyFile) };
  try {
    createSecureContext(identity);
    if (!identity.key || !new X509Certificate(identity.cert).subjectAltName)
      throw new Error('the key is empty, or the certificate names no host as a subject alternative name');
  } catch (error) {
    throw InputError.of(
      certFile,
      `expected a certificate in PEM, with its unencrypted key in ${keyFile} (${messageOf(error)})`,
    );
  }
  return identity;
}
