import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { until } from '#rig';
import { event, sendJson } from '../../../../test/support/mock-engine.js';
import { start } from './support.js';

/** Each request waits until the test gives it its turn. */
function newLine() {
  const line = {
    waiting: [],
    released: 0,
    takeTurn: (signal) =>
      new Promise((resolve) => {
        const give = () => resolve({ queuedMs: 60_000, afterOthers: true, release: () => line.released++ });
        signal.addEventListener('abort', give);
        line.waiting.push(give);
      }),
  };
  return line;
}

test('a request reaches the engine only in its turn, and its times count from then', async () => {
  const line = newLine();
  const { ask, mock, record } = await start(undefined, { takeTurn: line.takeTurn });
  const asked = ask({ messages: [] });
  await until('it waits', () => line.waiting.length === 1);
  expect(mock.requests).toEqual([]);
  line.waiting[0]();
  expect((await asked).status).toBe(200);
  const [exchange] = await record();
  expect(exchange).toMatchObject({ queuedMs: 60_000, afterOthers: true, durationMs: 0 });
  expect(Date.parse(exchange.startedAt)).toBeGreaterThan(Date.now());
  expect(line.released).toBe(1);
});

test.each(['agent', 'farm'])(
  'one that the %s closes while it waits never reaches the engine',
  async (closedBy) => {
    const line = newLine();
    const { send, gateway, mock, record } = await start(undefined, { takeTurn: line.takeTurn });
    const request = send({ messages: [] });
    await until('it waits', () => line.waiting.length === 1);
    if (closedBy === 'agent') request.destroy();
    else gateway.cutOff();
    await until('it has ended', () => line.released === 1);
    expect(await record()).toMatchObject([{ closedBy, status: null, engineFault: false }]);
    expect(mock.requests).toEqual([]);
  },
);

const REPLY = `${event({ choices: [{ delta: { content: 'ok' }, finish_reason: 'stop' }] })}data: [DONE]\n\n`;

test.each([
  [200, (response) => response.writeHead(200).end(REPLY), REPLY],
  [400, (response) => sendJson(response, 400, { error: 'no' }), 'event: error\ndata: {"error":"no"}\n\n'],
])(
  'an agent with a fixed timeout gets its stream early, and a later %i in it',
  async (status, reply, rest) => {
    const line = newLine();
    const options = { takeTurn: line.takeTurn, headersTimeoutMs: 50 };
    const { send, record } = await start((_, response) => reply(response), options);
    const [response] = await once(send({ messages: [], stream: true }), 'response');
    expect(response.statusCode).toBe(200);
    line.waiting[0]();
    expect((await text(response)).replace(/^(: waiting\n\n)+/, '')).toBe(rest);
    expect(await record()).toMatchObject([{ status, response: expect.not.stringContaining('waiting') }]);
  },
);
