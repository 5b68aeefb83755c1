import { expect, test } from 'vitest';
import { measure } from '#libs/analysis/audit';
import { bash, conversation, evidenceOf, exchange, findingsOf, user } from './evidence.js';

const CALM = {
  wallMs: 100_000,
  contendedMs: 0,
  slowDecodeMs: 0,
  uncomparedDecodeMs: 0,
  heldBackMs: 0,
  backgroundMs: 0,
  sharesCache: false,
};
const GIVEN_UP = {
  closedBy: 'agent',
  whole: false,
  status: null,
  response: '',
  usage: null,
  queuedMs: 120_000,
};

async function overlapFindings(given) {
  const findings = await findingsOf(given);
  return findings.filter(({ code }) => code.startsWith('OVERLAP_'));
}

const outline = async (given) =>
  (await overlapFindings(given)).map(({ code, severity }) => `${code} ${severity}`);

/** Three requests of 1,000, 2,000 and 3,000 tokens. */
const withCached = (cached, more = { afterOthers: true }) =>
  conversation([bash('ls'), bash('pwd')], {
    each: (index) => ({
      usage: { promptTokens: 1000 * (index + 1), cachedTokens: cached[index], completionTokens: 50 },
      ...more,
    }),
  });

test.each([
  [{}, []],
  [{ contendedMs: 2400, slowDecodeMs: 2300 }, []],
  [{ contendedMs: 2400, slowDecodeMs: 2500 }, ['OVERLAP_SLOWED NOTE']],
  [{ heldBackMs: 6000 }, ['OVERLAP_SLOWED NOTE']],
  [{ wallMs: 1000, contendedMs: 200 }, []],
  [{ backgroundMs: 750 }, []],
  [{ backgroundMs: 1250 }, ['OVERLAP_GAINED_TIME NOTE']],
])('the record %j gives %j', async (record, found) => {
  expect(await outline({ overlap: { ...CALM, ...record } })).toEqual(found);
});

test('a timeout that fired is noted, and makes the attempt invalid if no answer followed', async () => {
  const title = exchange({ ...GIVEN_UP, body: { tools: [] } });
  expect(await outline({ wire: [exchange(GIVEN_UP), exchange()] })).toEqual(['OVERLAP_TIMEOUT NOTE']);
  expect(await outline({ wire: [exchange(), exchange(GIVEN_UP)] })).toEqual(['OVERLAP_TIMEOUT INVALID']);
  expect(await outline({ wire: [exchange(), title] })).toEqual([]);
  expect(await outline({ wire: [exchange(), exchange({ ...GIVEN_UP, queuedMs: 0 })] })).toEqual([]);
});

test.each([
  ['kept', [0, 1040, 2040], undefined],
  ['lost', [0, 600, 0], 'In 2 requests, 2400 prompt tokens had left its cache'],
  ['gained', [0, 1040, 2999], "In 1 request, 949 prompt tokens were in its cache from another attempt's"],
  ['not counted', [null, null, null], 'does not say how much'],
])('a prompt cache that was %s is told by the cached tokens', async (_, cached, message) => {
  const found = await overlapFindings({ wire: withCached(cached), overlap: { ...CALM, sharesCache: true } });
  expect(found.map((one) => one.message)).toEqual(message ? [expect.stringContaining(message)] : []);
});

test('a cache that the attempt would have lost alone too is not laid to the others', async () => {
  expect(await outline({ wire: withCached([0, 0, 0], { afterOthers: false }) })).toEqual([]);
  const usage = { promptTokens: 5000, cachedTokens: 0, completionTokens: 5 };
  const wire = ['task', 'summarise'].map((text) =>
    exchange({ messages: [user(text)], usage, afterOthers: true }),
  );
  expect(await outline({ wire })).toEqual([]);
});

test("the wait for a turn is neither the model's time nor the tools'", async () => {
  const times = [{}, { startedAt: new Date(5400).toISOString(), queuedMs: 5000 }];
  const wire = conversation([bash('ls')], { each: (index) => times[index] });
  expect(measure(await evidenceOf({ wire }))).toMatchObject({ modelMs: 200, toolMs: 300 });
});
