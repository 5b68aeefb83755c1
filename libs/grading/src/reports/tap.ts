import { Parser, type Result } from 'tap-parser';
import { type ReadReport, type TestCase, testId } from './report.js';

function outcomeOf({ ok, skip, todo }: Result): TestCase['outcome'] {
  if (skip || todo) return 'skipped';
  return ok ? 'passed' : 'failed';
}

function collect(parser: Parser, suites: string[], cases: TestCase[]): void {
  let group: TestCase[] = [];
  parser.on('child', (child: Parser) => collect(child, [...suites, child.name], (group = [])));
  parser.on('assert', (result: Result) => {
    const isGroup = group.length > 0 || (result.diag as { type?: string } | null)?.type === 'suite';
    const outcome = outcomeOf(result);
    for (const inner of group.splice(0)) cases.push(inner);
    // A group that passed is not a test: one that holds only skipped tests passes too.
    if (!isGroup || outcome !== 'passed') cases.push({ id: testId([...suites, result.name]), outcome });
  });
}

export const readTap: ReadReport = (text) => {
  const cases: TestCase[] = [];
  const parser = new Parser();
  collect(parser, [], cases);
  parser.end(text);
  if (parser.bailedOut) throw new Error('the run bailed out');
  if (parser.planEnd === -1) throw new Error('it has no plan line, such as 1..3');
  const planned = parser.planEnd - parser.planStart + 1;
  if (planned !== parser.count) throw new Error(`it plans ${planned} tests and holds ${parser.count}`);
  return cases;
};
