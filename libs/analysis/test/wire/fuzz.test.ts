import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  DIALECTS,
  listShellCommands,
  listToolUses,
  messageOf,
  readReply,
  toReadableTurns,
  transcribe,
  writeReply,
} from '#libs/analysis/wire';
import { damagedTexts, damagedValues, fuzzOptions } from '../../../../test/support/fuzz.js';

const calls = [{ id: 'c1', name: 'bash', arguments: '{"command":"ls"}' }];
const MESSAGE = messageOf('assistant', { text: 'Listing.', reasoning: 'Look first.', calls });
const WORDS = [
  'data: ',
  'event: error',
  'error: ',
  '[DONE]',
  '\n\n',
  '"error":{}',
  '"index":1',
  '{',
  '}',
  '[',
  ',',
  'null',
];

describe.each([...DIALECTS.keys()])('%s', (path) => {
  const dialect = DIALECTS.get(path);
  const history = [
    messageOf('user', { text: 'List it.' }),
    MESSAGE,
    messageOf('tool', { text: 'a', callId: 'c1' }),
  ];
  const request = { model: 'm', stream: true, ...dialect.writePrompt(history), tools: [{ name: 'bash' }] };
  const options = { model: 'm', stream: !dialect.streamsLines, tokens: { prompt: 9, completion: 4 } };
  const bodies = [true, false].map((stream) => writeReply(dialect, { stream }, MESSAGE).body);
  const toStream = (events) =>
    events
      .map((event) =>
        dialect.streamsLines ? `${JSON.stringify(event)}\n` : `data: ${JSON.stringify(event)}\n\n`,
      )
      .join('');

  /** As far as the audits and the console take it. */
  async function expectReadable(body, response) {
    const { message, usage, finishReason, error } = readReply(dialect, 200, response);
    const texts = [
      message.text,
      message.reasoning,
      finishReason ?? '',
      error ?? '',
      ...message.calls.flatMap(Object.values),
    ];
    expect(texts.filter((text) => typeof text !== 'string')).toEqual([]);
    // The API gives counts as whole numbers.
    for (const tokens of Object.values(usage ?? {}))
      expect(Number.isSafeInteger(tokens ?? 0) && tokens >= 0, `${tokens}`).toBe(true);
    const exchange = {
      path,
      status: 200,
      forwarded: true,
      whole: true,
      error,
      usage,
      finishReason,
      request: JSON.stringify(body),
      response,
    };
    const transcript = await transcribe([1, 2].map((number) => ({ ...exchange, number })));
    expect(listShellCommands(listToolUses(transcript.turns), new Map())).toBeInstanceOf(Array);
    expect(toReadableTurns(transcript.turns)).toHaveLength(2);
  }

  test('a damaged stream gives a well-formed reply', () =>
    fc.assert(
      fc.asyncProperty(damagedTexts(bodies, WORDS), (body) => expectReadable(request, body)),
      fuzzOptions(200),
    ));

  test('so do a request and events whose fields have any type', () => {
    const events = damagedValues(dialect.writeReply(MESSAGE, options)).map(toStream);
    return fc.assert(fc.asyncProperty(damagedValues(request), events, expectReadable), fuzzOptions(400));
  });

  test('a stream that is cut short counts as whole only with all of its message', () => {
    for (const body of bodies) {
      const all = readReply(dialect, 200, body).message;
      for (let length = 0; length < body.length; length++) {
        const { whole, message } = readReply(dialect, 200, body.slice(0, length));
        if (whole) expect(message, `${length}`).toEqual(all);
      }
    }
  });
});
