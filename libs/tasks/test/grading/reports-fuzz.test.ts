import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FAILURE_LIMITS } from '#libs/core/protocol';
import { damagedTexts, fuzzOptions } from '../../../../test/support/fuzz.js';
import { readGoJson } from '../../src/grading/reports/go-json.js';
import { readJunit } from '../../src/grading/reports/junit.js';
import { readLibtest } from '../../src/grading/reports/libtest.js';
import { readTap } from '../../src/grading/reports/tap.js';

const count = (cases, outcome) => cases.filter((one) => one.outcome === outcome).length;
const indent = (text, prefix) => text.replace(/^/gm, prefix);
const escapeXml = (text) => text.replace(/[<&"]/g, (char) => `&#${char.charCodeAt(0)};`);

/** Each writes these cases as a runner would. */
const FORMATS = {
  junit: {
    read: readJunit,
    words: [
      '<testsuite>',
      '<testsuite name="pytest" tests="9999">',
      '</testsuite>',
      '<testcase name="t">',
      '</testcase>',
      '<failure>',
      '<![CDATA[',
      ']]>',
      '<!--',
      '&#',
      '&amp;',
      'E   ',
      'Error [ERR_TEST_FAILURE]: ',
    ],
    write: (cases) =>
      `<?xml version="1.0"?>\n<testsuites><testsuite>${cases
        .map(({ id, outcome, said }) => {
          const inner = {
            passed: '',
            failed: `<failure>${escapeXml(said)}</failure>`,
            skipped: '<skipped/>',
          };
          return `<testcase name="${id}">${inner[outcome]}</testcase>`;
        })
        .join('\n')}</testsuite></testsuites>`,
  },
  tap: {
    read: readTap,
    words: [
      'ok 1',
      'not ok 2',
      'ok',
      '1..1',
      '1..0',
      '# Subtest: s',
      '    ',
      '  ---',
      '  ...',
      ' # SKIP',
      ' {',
      '}',
      'Bail out!',
      'pragma +strict',
      '&a ',
      '*a',
      '    at f (x:1)',
    ],
    write: (cases) =>
      `TAP version 13\n${cases
        .map(({ id, outcome, said }, index) => {
          const why = `\n  ---\n  error: |-\n    Failed:\n${indent(said, '    ')}\n  expected: [1, {a: 2}]\n  ...`;
          const after = { passed: '', failed: why, skipped: ' # SKIP' };
          return `${outcome === 'failed' ? 'not ' : ''}ok ${index + 1} - ${id}${after[outcome]}\n`;
        })
        .join('')}1..${cases.length}\n`,
  },
  'go-json': {
    read: readGoJson,
    words: [
      '"Action":"run"',
      '"Action":"fail"',
      '"Test":"a/b"',
      '"FailedBuild":"p"',
      '{',
      '}',
      ',',
      '=== RUN ',
    ],
    write: (cases) =>
      cases
        .flatMap(({ id: Test, outcome, said }) => [
          { Action: 'run', Test },
          { Action: 'output', Test, Output: `${said}\n` },
          { Action: outcome.slice(0, 4), Test },
        ])
        .map((event) => `${JSON.stringify(event)}\n`)
        .join(''),
  },
  libtest: {
    read: readLibtest,
    words: [
      'running 1 test',
      'test a ... ',
      'test a - ',
      'ok',
      'FAILED',
      'ignored',
      'failures:',
      '---- a stdout ----',
      "thread 'a' ",
      'test result: ok. 1 passed',
    ],
    write(cases) {
      const failed = cases.filter(({ outcome }) => outcome === 'failed');
      const words = { passed: 'ok', failed: 'FAILED', skipped: 'ignored' };
      return [
        `running ${cases.length} tests`,
        ...cases.map(({ id, outcome }) => `test ${id} ... ${words[outcome]}`),
        ...(failed.length > 0
          ? ['failures:', ...failed.map(({ id, said }) => `---- ${id} stdout ----\n${said}`), 'failures:']
          : []),
        ...failed.map(({ id }) => `    ${id}`),
        `test result: done. ${count(cases, 'passed')} passed; ${failed.length} failed; ${count(cases, 'skipped')} ignored\n`,
      ].join('\n');
    },
  },
};

const OUTCOMES = ['passed', 'failed', 'skipped'];
const SOUND = OUTCOMES.map((outcome, index) => ({ id: `t${index}`, outcome, said: 'It is 1,\nand not 2.' }));

/** The cases, or null for a refusal. An error of JavaScript's own would tell the user nothing. */
function readOrRefuse(read, text) {
  try {
    return read(text);
  } catch (error) {
    expect(error.constructor, error.stack).toBe(Error);
    return null;
  }
}

describe.each(Object.keys(FORMATS))('%s', (name) => {
  const { read, write, words } = FORMATS[name];

  test("whatever a failure's message says, the outcomes stay", () => {
    const said = fc
      .array(fc.constantFrom(...words, '\n', ' ', 'x'), { maxLength: 8 })
      .map((parts) => parts.join(''));
    const cases = fc
      .array(fc.record({ outcome: fc.constantFrom(...OUTCOMES), said }), { minLength: 1, maxLength: 5 })
      .map((all) => all.map((one, index) => ({ ...one, id: `t${index}` })));
    const outline = (all) => all.map(({ id, outcome }) => `${id} ${outcome}`);
    const property = fc.property(cases, (all) => {
      // A message may look so much like a report's frame that the whole is refused.
      expect(outline(readOrRefuse(read, write(all)) ?? all)).toEqual(outline(all));
    });
    expect(outline(read(write(SOUND)))).toEqual(outline(SOUND));
    fc.assert(property, fuzzOptions(300));
  });

  test('a damaged report gives well-formed cases, or is refused in words', () => {
    const property = fc.property(damagedTexts([write(SOUND)], words), (text) => {
      for (const { id, outcome, message = '' } of readOrRefuse(read, text) ?? []) {
        expect([typeof id, OUTCOMES.includes(outcome)]).toEqual(['string', true]);
        expect(message.length).toBeLessThanOrEqual(FAILURE_LIMITS.messageChars);
      }
    });
    fc.assert(property, fuzzOptions(500));
  });

  test('a report that is cut short never hides a failure behind its later passes', () => {
    const text = write([SOUND[0], SOUND[1], { ...SOUND[0], id: 'last' }]);
    for (let length = 0; length < text.length; length++) {
      const cases = readOrRefuse(read, text.slice(0, length)) ?? [];
      expect(
        cases.filter(({ id, outcome }) => id === 't1' && outcome === 'passed'),
        `${length}`,
      ).toEqual([]);
    }
  });
});

test('a long run of one piece costs no more than its length', () => {
  const output = FORMATS['go-json'].write([{ id: 't', outcome: 'failed', said: `${'\n'.repeat(1e6)}Why.` }]);
  expect(readGoJson(output)).toEqual([{ id: 't', outcome: 'failed', message: 'Why.' }]);
  expect(readJunit('<testsuite name="pytest" tests="9999"/>'.repeat(1000))).toHaveLength(10_000);
});
