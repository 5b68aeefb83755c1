import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export function sendJson(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

export function answer(response, content = 'ok', finishReason = 'stop') {
  const choices = [{ message: { role: 'assistant', content }, finish_reason: finishReason }];
  sendJson(response, 200, { choices, usage: { prompt_tokens: 10, completion_tokens: 2 } });
}

export function event(chunk) {
  return `data: ${JSON.stringify(chunk)}\n\n`;
}

/** An OpenAI-style server whose replies the test writes. `requests` leaves out the farm's own probes. */
export async function startMockEngine(handle = (_call, response) => answer(response)) {
  const mock = {
    requests: [],
    holds: new Map(),
    handle,
    handleProbe: (response) => answer(response),
    /** What a GET gives, by its path. */
    pages: {},
    url: '',
    asked: (text) => mock.requests.filter(({ prompt }) => prompt.includes(text)),
    close: () => server.close().closeAllConnections(),
  };
  const server = createServer(async (request, response) => {
    if (request.method === 'GET')
      return sendJson(response, request.url in mock.pages ? 200 : 404, mock.pages[request.url] ?? {});
    const body = await json(request);
    const call = {
      body,
      path: request.url,
      headers: request.headers,
      prompt: body.messages?.[0]?.content ?? '',
    };
    if (body.max_tokens === 1 && call.prompt === 'Hello') return mock.handleProbe(response);
    mock.requests.push(call);
    const hold = mock.holds.get(call.prompt);
    if (mock.holds.delete(call.prompt)) hold.release = () => answer(response);
    else await mock.handle(call, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  mock.url = `http://127.0.0.1:${server.address().port}/v1`;
  return mock;
}

/** Leaves the first request with this prompt unanswered, until `release`. */
export function holdAt(mock, prompt) {
  const hold = { release: null };
  mock.holds.set(prompt, hold);
  return hold;
}
