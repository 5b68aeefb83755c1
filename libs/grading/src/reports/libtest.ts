import { stripVTControlCharacters } from 'node:util';
import type { ReadReport, TestCase } from './report.js';

const OUTCOMES: Record<string, TestCase['outcome']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

/** The tests of one program, from the lines after its "running N tests". */
function readProgram(planned: number, text: string): TestCase[] {
  if (!/^test result: /m.test(text)) throw new Error('a test program ended before its result line');
  // What the tests printed comes after the list.
  const [list = ''] = text.split(/^(?:failures:|successes:|test result: )/m);
  const cases = [...list.matchAll(/^test (.+?) \.\.\. (ok|FAILED|ignored)(?:,.*| <.*>)?$/gm)].map(
    // A doc test is named after its line, which moves with every edit.
    ([, name = '', outcome = '']): TestCase => ({
      id: name.replace(/ ?\(line \d+\)/, ''),
      outcome: OUTCOMES[outcome] ?? 'failed',
    }),
  );
  if (cases.length !== planned)
    throw new Error(
      `it announces ${planned} tests and names ${cases.length}; use neither --quiet nor --nocapture`,
    );
  return cases;
}

/** What `cargo test` prints. */
export const readLibtest: ReadReport = (text) => {
  const [, ...parts] = stripVTControlCharacters(text).split(/^running (\d+) tests?$/m);
  if (parts.length === 0) throw new Error('it has no line such as "running 3 tests"');
  return parts.flatMap((part, index) =>
    index % 2 === 0 ? readProgram(Number(part), parts[index + 1] ?? '') : [],
  );
};
