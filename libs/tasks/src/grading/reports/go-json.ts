import { objectOf, parseJson, textOf } from '#libs/analysis/wire';
import { type ReadReport, type TestCase, testId, withMessage } from './report.js';

const OUTCOMES = new Map<unknown, TestCase['outcome']>([
  ['pass', 'passed'],
  ['fail', 'failed'],
  ['skip', 'skipped'],
]);

/** The lines with which `go test` frames what a test says. */
const FRAME = /^[ \t]*(=== [A-Z]+ |--- [A-Z]+: |FAIL\b|PASS$|exit status \d+$)/m;

/** The events of `go test -json`. Older versions print build errors among them as plain text. */
export const readGoJson: ReadReport = (text) => {
  const events = text
    .split('\n')
    .map((line) => objectOf(line.startsWith('{') && parseJson(line)))
    .filter(({ Action }) => Action);
  if (events.length === 0) throw new Error('it holds no event; run go test with -json');
  const cases: TestCase[] = [];
  const running = new Map<string, TestCase>();
  const groups = new Set<string>();
  const printed = new Map<string, string>();
  /** A subtest's panic is printed under its outermost test. */
  const outermost = new Map<string, string>();
  for (const { Action: action, Package: pack, Test: test, Output, ImportPath, FailedBuild } of events) {
    // The compiler's output comes under the path of what it builds, which the package's failure then names.
    const id = testId([textOf(pack ?? ImportPath), textOf(test)]);
    const line = textOf(FailedBuild ? printed.get(textOf(FailedBuild)) : Output);
    if (line && !FRAME.test(line)) printed.set(id, (printed.get(id) ?? '') + line.replace(/^ {4}/, ''));
    const outcome = OUTCOMES.get(action);
    // A benchmark reports its start, and no end unless it fails.
    if (action === 'run' && textOf(test).startsWith('Benchmark')) continue;
    if (action === 'run') {
      // It has failed unless it says otherwise: a panic or an exit ends the output in mid-test.
      const started: TestCase = { id, outcome: 'failed' };
      cases.push(started);
      running.set(id, started);
      outermost.set(id, testId([textOf(pack), textOf(test).split('/')[0] ?? '']));
      if (textOf(test).includes('/')) groups.add(id.slice(0, id.lastIndexOf('/')));
    } else if (outcome) {
      const started = running.get(id);
      running.delete(id);
      if (started) started.outcome = outcome;
      else if (outcome === 'failed') cases.push({ id, outcome });
    }
  }
  // A group that passed is not a test: one that holds only skipped tests passes too.
  return cases
    .filter(({ id, outcome }) => outcome !== 'passed' || !groups.has(id))
    .map((test) =>
      withMessage(test, printed.get(test.id) ?? printed.get(outermost.get(test.id) ?? '') ?? ''),
    );
};
