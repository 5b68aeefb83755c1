import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Gateway } from '#libs/engines/gateway';
import { folderWith } from '../../../../test/support/files.js';
import { startMockEngine } from '../../../../test/support/mock-engine.js';

/** A gateway in front of a mock engine, for one test. */
export async function start(handle, { model = {}, maxTurns = 100, maxRepeats = null, ...more } = {}) {
  const mock = await startMockEngine(handle);
  const recordFile = join(folderWith(), 'wire.jsonl');
  const limits = [];
  const upstream = { baseUrl: mock.url, apiKey: 'provider-key' };
  const gateway = new Gateway({
    main: {
      upstream,
      model: { id: 'arm', sampler: {}, enforce: true, ...model },
      modelName: 'arm',
      defaults: {},
    },
    auxiliary: null,
    maxTurns,
    maxRepeats,
    recordFile,
    onLimit: (limit) => limits.push(limit),
    ...more,
  });
  const door = createServer((socket) => gateway.accept(socket));
  await once(door.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (door.close(), mock.close()));
  const send = (body = {}, path = '/v1/chat/completions') =>
    request({
      port: door.address().port,
      host: '127.0.0.1',
      path,
      method: 'POST',
      headers: { 'accept-encoding': 'gzip', authorization: 'Bearer x' },
    })
      .on('error', () => undefined)
      .end(JSON.stringify(body));
  const ask = async (...args) => {
    const [response] = await once(send(...args), 'response');
    let text = '';
    response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
    await new Promise((resolve) => response.on('close', resolve));
    return { status: response.statusCode, text, complete: response.complete };
  };
  const record = async () => {
    await gateway.close();
    return readFileSync(recordFile, 'utf8')
      .split(/[\n\u2028\u2029]/)
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  };
  return { url: `http://127.0.0.1:${door.address().port}`, mock, gateway, limits, send, ask, record };
}
