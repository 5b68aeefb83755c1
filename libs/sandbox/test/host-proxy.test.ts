import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isAllowed, isPrivateAddress, withHosts } from '#libs/sandbox';
import { folderWith } from '../../../test/support/files.js';

async function listening(accept) {
  const server = createServer(accept);
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

test.each([
  ['example.org', 'example.org', 443, true],
  ['Example.ORG', 'example.org', 80, true],
  ['example.org', 'example.org', 22, false],
  ['example.org', 'a.example.org', 443, false],
  ['*.example.org', 'a.b.example.org', 443, true],
  ['*.example.org', 'badexample.org', 443, false],
  ['example.org:8080', 'example.org', 443, false],
  ['*', 'example.org', 5432, false],
])('whether %s allows %s on port %i: %s', (pattern, host, port, expected) => {
  expect(isAllowed([pattern], host, port)).toBe(expected);
});

test('an address is private however it is written', () => {
  const own = ['127.0.0.9', '10.1.2.3', '192.168.1.1', '100.100.1.1', '::1', '::ffff:10.0.0.1', 'fd00::1'];
  expect(own.filter((address) => !isPrivateAddress(address))).toEqual([]);
  expect(['203.0.113.7', '2001:db8::1'].filter(isPrivateAddress)).toEqual([]);
});

test("a task cannot open a port of the node's machine unless the node names it too", async () => {
  const port = await listening((socket) =>
    socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n')),
  );
  const log = join(folderWith(), 'network.jsonl');
  const status = () =>
    withHosts([`localhost:${port}`], log, async (accept) => {
      const asked = { host: '127.0.0.1', port: await listening(accept), path: `http://localhost:${port}/` };
      return (await once(get(asked), 'response'))[0].resume().statusCode;
    });
  expect(await status()).toBe(403);
  vi.stubEnv('TRIALFARM_PRIVATE_HOSTS', `localhost:${port}`);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await status()).toBe(200);
  const visits = readFileSync(log, 'utf8').trim().split('\n');
  expect(visits.map((line) => JSON.parse(line).refused)).toEqual([expect.stringContaining('private'), null]);
});
