import { SaxesParser } from 'saxes';
import { type ReadReport, type TestCase, testId } from './report.js';

const MAX_DEPTH = 100;

// Test runners copy colour codes into messages, although XML forbids them, raw or escaped.
// eslint-disable-next-line no-control-regex
const ILLEGAL_CHARACTERS = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|&#(x0*1?[\da-f]|0*([12]?\d|3[01]));/gi;

export const readJunit: ReadReport = (text) => {
  const cases: TestCase[] = [];
  const suites: string[] = [];
  let open: TestCase | null = null;
  const parser = new SaxesParser();

  parser.on('opentag', ({ name, attributes }) => {
    if (name === 'testsuite' && suites.push(attributes.name ?? '') > MAX_DEPTH) {
      throw new Error(`suites are nested more than ${MAX_DEPTH} deep`);
    }
    if (name === 'testcase') {
      open = {
        id: testId([...suites, attributes.classname ?? '', attributes.name ?? '']),
        outcome: 'passed',
      };
      cases.push(open);
    }
    if (open && (name === 'failure' || name === 'error')) open.outcome = 'failed';
    if (open?.outcome === 'passed' && name === 'skipped') open.outcome = 'skipped';
  });
  parser.on('closetag', ({ name }) => {
    if (name === 'testsuite') suites.pop();
    if (name === 'testcase') open = null;
  });
  parser.write(text.replace(ILLEGAL_CHARACTERS, ' ').trimStart()).close();
  return cases;
};
