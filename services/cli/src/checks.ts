import { type Attempt, fields, type FieldsSelection } from '#libs/client/graphql';
import { describeOffload } from '#libs/core/protocol';
import { describeCredit, testsText } from '#libs/reports/words';

const COUNT = fields('passed', 'total');

export const CHECKED = {
  ...fields('scored', 'feedbackOutput'),
  offload: fields('spilled', 'devices', 'gpuShare', 'gpuLayers', 'layers'),
  tests: COUNT,
  testCredit: fields('share', 'toFix', 'fixed', 'broken', 'flags'),
  checks: {
    ...fields('name', 'tier', 'passed', 'reason'),
    tests: { ...COUNT, omitted: true, failures: fields('name', 'outcome', 'message') },
  },
} as const;
export type Checked = FieldsSelection<Attempt, typeof CHECKED>;

function checkLines({ name, tier, passed, reason, tests }: Checked['checks'][number]): string[] {
  const count = tests?.total ? `, ${testsText(tests)} tests passed` : '';
  return [
    `Check ${name} (${tier}): ${passed ? 'passed' : `failed: ${reason}`}${count}`,
    ...(tests?.failures ?? []).flatMap(({ name: test, outcome, message }) => [
      `  ${outcome}: ${test}`,
      ...(message ? [message.replace(/^(?=.)/gm, '    ')] : []),
    ]),
    ...(tests?.omitted ? [`  ${tests.omitted} more, cut or withheld`] : []),
  ];
}

/** An attempt's checks, with each test that did not pass. */
export function renderChecks({ checks, tests, testCredit, feedbackOutput, offload }: Checked): string[] {
  return [
    ...(offload?.spilled ? [`The model ran ${describeOffload(offload)}.`] : []),
    ...checks.flatMap(checkLines),
    ...(tests
      ? [
          `Tests passed: ${testsText(tests)}.${testCredit ? ` Partial credit: ${describeCredit(testCredit)}.` : ''}`,
        ]
      : []),
    ...(feedbackOutput
      ? ['Its variant shows the agent the output of failed checks, hidden tests included.']
      : []),
  ];
}
