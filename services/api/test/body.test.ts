import { expect, test } from 'vitest';
import { parseBoundedJson } from '../src/limits/body.js';

const parse = (text) => parseBoundedJson(Buffer.from(text));
const DEEP = '['.repeat(101) + ']'.repeat(101);

test.each(['', '"', '\\', '\\"', '"\\\\', 'é"'])(
  'brackets count only outside strings, also after %j',
  (text) => {
    expect(parse(JSON.stringify([text + DEEP, text, DEEP]))).toEqual([text + DEEP, text, DEEP]);
    expect(() => parse(`[${JSON.stringify(text)}, ${DEEP}]`)).toThrow(/nested more than 100 deep/);
    expect(() => parse(`["${DEEP}`)).toThrow(/not JSON/);
  },
);
