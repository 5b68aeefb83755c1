import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { parseValue, type Script, type ScriptedReply, scriptSchema } from '#libs/spec';
import { messageOf } from '#libs/system';
import { readYamlFile } from '#libs/tasks';

export interface ScriptedOptions {
  scriptFile: string;
  port: number;
  loadMs: number;
  tokensPerSecond: number;
}

const CHARS_PER_TOKEN = 4;
const LOGGED_CHARS = 80;
const NO_SCRIPT: ScriptedReply = {
  text: 'I have no script for this.',
  arguments: {},
  delay: 0,
  cut: false,
  crash: false,
};

const requestSchema = z.object({
  model: z.string().default('scripted'),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  messages: z.array(
    z.object({
      role: z.string(),
      content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
    }),
  ),
});
type Messages = z.output<typeof requestSchema>['messages'];

function textOf({ content }: Messages[number]): string {
  return Array.isArray(content) ? content.map(({ text }) => text).join('\n') : (content ?? '');
}

// The turn comes from the request alone, so a retried request gets the same reply.
function chooseReply(script: Script, messages: Messages): ScriptedReply {
  const asked = messages
    .filter(({ role }) => role === 'user')
    .map(textOf)
    .join('\n');
  const replies = script.conversations.find(({ when }) => asked.includes(when))?.replies ?? [];
  const turn = messages.filter(({ role }) => role === 'assistant').length;
  return replies[turn] ?? replies.at(-1) ?? NO_SCRIPT;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function tokensIn(text: string): number {
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}

async function complete(
  script: Script,
  tokensPerSecond: number,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const body = await readText(request);
  const { model, stream, stream_options: streamOptions, messages } = requestSchema.parse(JSON.parse(body));
  const reply = chooseReply(script, messages);
  const [prompted = ''] = messages.filter(({ role }) => role === 'user').map(textOf);
  console.log(`request with ${messages.length} messages ${JSON.stringify(prompted.slice(0, LOGGED_CHARS))}`);
  await sleep(reply.delay);
  if (reply.crash) process.exit(1);
  if (reply.error) return sendJson(response, reply.error.status, { error: { message: reply.error.message } });

  const content = reply.text ?? '';
  const call = { name: reply.tool, arguments: JSON.stringify(reply.arguments) };
  const calls = reply.tool
    ? { tool_calls: [{ index: 0, id: `call_${messages.length}`, type: 'function', function: call }] }
    : {};
  const ending = { index: 0, finish_reason: reply.finish ?? (reply.tool ? 'tool_calls' : 'stop') };
  const [prompt, completion] = [
    reply.promptTokens ?? tokensIn(body),
    tokensIn(content) + (reply.tool ? tokensIn(call.arguments) : 0),
  ];
  const usage = { prompt_tokens: prompt, completion_tokens: completion, total_tokens: prompt + completion };
  const head = {
    id: 'scripted',
    created: Math.floor(Date.now() / 1000),
    model: reply.answersAs ?? model,
    system_fingerprint: 'scripted',
  };
  const started = performance.now();
  const untilToken = async (count: number): Promise<void> => {
    const dueInMs = started + (count * 1000) / tokensPerSecond - performance.now();
    if (dueInMs > 0) await sleep(dueInMs);
  };

  if (!stream) {
    await untilToken(completion);
    const choices = [
      { ...ending, message: { role: 'assistant', content, reasoning_content: reply.reasoning, ...calls } },
    ];
    return sendJson(response, 200, { ...head, object: 'chat.completion', choices, usage });
  }
  const send = (chunk: object): void =>
    void response.write(
      `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk })}\n\n`,
    );
  const sendDelta = (delta: object): void => send({ choices: [{ index: 0, delta, finish_reason: null }] });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  sendDelta({ role: 'assistant', reasoning_content: reply.reasoning });
  for (let token = 0; token < tokensIn(content) && !response.destroyed; token++) {
    await untilToken(token + 1);
    sendDelta({ content: content.slice(token * CHARS_PER_TOKEN, (token + 1) * CHARS_PER_TOKEN) });
  }
  await untilToken(completion);
  if (reply.cut) return void response.end('data: {"choi');
  if (reply.tool) sendDelta(calls);
  send({ choices: [{ ...ending, delta: {} }] });
  if (streamOptions?.include_usage) send({ choices: [], usage });
  response.end('data: [DONE]\n\n');
}

export async function serveScript({
  scriptFile,
  port,
  loadMs,
  tokensPerSecond,
}: ScriptedOptions): Promise<void> {
  const script = parseValue(scriptSchema, await readYamlFile(scriptFile, scriptFile), scriptFile);
  await sleep(loadMs);
  createServer((request, response) => {
    if (request.method === 'GET')
      return sendJson(response, 200, { object: 'list', data: [{ id: 'scripted' }] });
    complete(script, tokensPerSecond, request, response).catch((error: unknown) =>
      sendJson(response, 400, { error: { message: messageOf(error) } }),
    );
  }).listen(port, '127.0.0.1', () => console.log(`scripted model ${scriptFile} on port ${port}`));
}
