import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { artifactSettings, readSettings } from '#libs/host/settings';
import { artifactKey, ArtifactStore, uploadKey } from '#libs/store/artifacts';
import { sha256OfFile } from '#libs/host/system';
import { folderWith } from './support/files.js';
import { SharedFarm } from './support/shared-farm.js';

const farm = new SharedFarm();
beforeAll(() => farm.up(undefined, '--no-node'));
afterAll(() => farm.destroy());

function openStore(deadlineMs = 30_000) {
  return new ArtifactStore(readSettings(artifactSettings, farm.storeVariables), deadlineMs);
}

test('--no-node starts everything but a node', async () => {
  expect((await farm.status()).services.map(({ name }) => name)).toEqual([
    'postgres',
    'minio',
    'temporal',
    'controller',
    'api',
  ]);
});

test.each([
  ['object', 0],
  ['object', 20 * 1024 ** 2],
  ['object.br', 0],
  ['sealed/object.br', 20 * 1024 ** 2],
  ['sealed/object', 0],
  ['sealed/object', 20 * 1024 ** 2],
])('%s of %i bytes makes the round trip', async (key, bytes) => {
  const content = 'x'.repeat(bytes);
  await openStore().put(key, join(folderWith({ file: content }), 'file'));
  expect((await text(await openStore().get(key))) === content).toBe(true);
});

test('a record whose every line repeats the one before is stored in about the size of its last', async () => {
  const parts = Array.from({ length: 100 }, () => randomBytes(1500).toString('hex'));
  const record = parts.map((_, count) => `${parts.slice(0, count + 1).join()}\n`).join('');
  const key = artifactKey({ name: 'wire.jsonl', sha256: 'repeating' });
  await openStore().put(key, join(folderWith({ record }), 'record'));
  expect(await openStore().storedBytesOf(key)).toBeLessThan(parts.join().length);
});

test('an upload that breaks off leaves no object, and one that hangs ends at its deadline', async () => {
  const file = join(folderWith({ file: 'the whole transcript' }), 'file');
  const sha256 = await sha256OfFile(file);
  const headers = {
    authorization: `Bearer ${farm.settings.token}`,
    'content-length': 20,
    expect: '100-continue',
  };
  const upload = request(`${farm.addresses.api}/uploads/${sha256}`, {
    method: 'PUT',
    headers,
  });
  await once(upload, 'continue');
  upload.write('the whole', () => upload.destroy());
  await once(upload, 'error');

  process.kill(farm.pidOf('minio'), 'SIGSTOP');
  const hung = await openStore(500)
    .put('hung', file)
    .catch((error) => error);
  process.kill(farm.pidOf('minio'), 'SIGCONT');
  expect(hung.message).toContain('The artifact store did not answer');
  expect(await openStore().has(uploadKey(sha256))).toBe(false);
  expect((await fetch(`${farm.addresses.api}/health`)).status).toBe(200);
});
