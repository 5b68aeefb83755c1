import { SaxesParser } from 'saxes';
import { type ReadReport, type TestCase, testId, UNNAMED_SUBTEST, withMessage } from './report.js';

const MAX_DEPTH = 100;
const MAX_UNNAMED_SUBTESTS = 10_000;

// Test runners copy colour codes into messages, although XML forbids them, raw or escaped.
// eslint-disable-next-line no-control-regex
const ILLEGAL_CHARACTERS = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|&#(x0*1?[\da-f]|0*([12]?\d|3[01]));/gi;

const DOCUMENT_START = /<testsuites?[\s>/]/g;

/** CTest and GoogleTest say by an attribute that a test did not run. */
function outcomeOf({ status = '', result = '' }: Record<string, string>): TestCase['outcome'] {
  if (/^(fail|error)/i.test(status)) return 'failed';
  return /^(disabled|notrun|skipped|suppressed)$/i.test(status) || /^(skipped|suppressed)$/.test(result)
    ? 'skipped'
    : 'passed';
}

/** pytest marks a whole test as skipped for one skipped subtest. Those that passed show only in its suite's counts. */
function findUnnamedSubtests(counts: Record<string, string>, listed: TestCase[], room: number): TestCase[] {
  const { tests = 0, skipped = 0, failures = 0, errors = 0 } = counts;
  const passed = Number(tests) - Number(skipped) - Number(failures) - Number(errors);
  const unnamed = passed - listed.filter(({ outcome }) => outcome === 'passed').length;
  const length = Math.min(unnamed, room);
  return Array.from({ length }, () => ({ id: UNNAMED_SUBTEST, outcome: 'passed' }));
}

/** The parts of a test case that say why it failed. */
type Said = Record<'summary' | 'details' | 'printed', string>;

const PARTS = new Map<string, keyof Said>([
  ['failure', 'details'],
  ['error', 'details'],
  ['system-out', 'printed'],
  ['system-err', 'printed'],
]);

/** Runners repeat the summary in the details, each in its own way. CTest has only what the test printed. */
function explain({ summary, details, printed }: Said): string {
  // pytest quotes the whole test, and marks the error's own lines. Node.js wraps the error in one of its own.
  const marked = details.match(/(?<=^E {3}).*/gm)?.map((line) => line.trim());
  const unwrapped = /^\s*\[?Error \[ERR_TEST_FAILURE\]: (.*?)(?:\] \{)?\n {2}code: 'ERR_TEST_FAILURE'/s.exec(
    details,
  );
  const own = marked?.join('\n') ?? unwrapped?.[1] ?? (details.trim() || printed);
  const letters = (text: string): string => text.replace(/&quot;|\W/g, '');
  return letters(own).includes(letters(summary).slice(0, 100)) ? own : `${summary}\n${own}`;
}

/** Adds the cases of the document that starts here, and gives its length. All documents share the room for subtests. */
function readDocument(text: string, cases: TestCase[], room: { subtests: number }): number {
  const suites: string[] = [];
  let open: TestCase | null = null;
  let said: Said = { summary: '', details: '', printed: '' };
  let part: keyof Said | undefined;
  let depth = 0;
  let isOfPytest = false;
  let counts: Record<string, string> = {};
  const start = cases.length;
  const parser = new SaxesParser();
  const ended = new Error('The root has closed');

  const end = (): void => {
    if (open) cases.push(open.outcome === 'failed' ? withMessage(open, explain(said)) : open);
    open = null;
  };
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > MAX_DEPTH) throw new Error(`suites are nested more than ${MAX_DEPTH} deep`);
    if (depth <= 2 && /^pytest( tests)?$/.test(attributes.name ?? '')) isOfPytest = true;
    if (name === 'testsuite') suites.push((counts = attributes).name ?? '');
    if (name === 'testcase') {
      end();
      open = {
        id: testId([...suites, attributes.classname ?? '', attributes.name ?? '']),
        outcome: outcomeOf(attributes),
      };
      said = { summary: '', details: '', printed: '' };
    }
    part = PARTS.get(name);
    if (open && part === 'details') {
      open.outcome = 'failed';
      said.summary ||= attributes.message ?? '';
    }
    if (open?.outcome === 'passed' && name === 'skipped') open.outcome = 'skipped';
  });
  const hear = (piece: string): void => {
    if (open && part) said[part] += piece;
  };
  parser.on('text', hear);
  parser.on('cdata', hear);
  parser.on('closetag', ({ name }) => {
    hear('\n');
    part = undefined;
    if (name === 'testsuite') suites.pop();
    if (name === 'testcase') end();
    if (--depth === 0) throw ended;
  });
  try {
    parser.write(text).close();
  } catch (error) {
    if (error !== ended) throw error;
  }
  const unnamed = isOfPytest ? findUnnamedSubtests(counts, cases.slice(start), room.subtests) : [];
  room.subtests -= unnamed.length;
  cases.push(...unnamed);
  return parser.position;
}

/** On standard output, what the code under test prints lies around the documents. A failure in any of them counts. */
export const readJunit: ReadReport = (given) => {
  const text = given.replace(ILLEGAL_CHARACTERS, ' ');
  const cases: TestCase[] = [];
  const room = { subtests: MAX_UNNAMED_SUBTESTS };
  let end = 0;
  for (const { index } of text.matchAll(DOCUMENT_START))
    if (index >= end) end = index + readDocument(text.slice(index), cases, room);
  if (end === 0) throw new Error('it holds no <testsuite>');
  return cases;
};
