import type { Finding, TestCount } from '#libs/core/protocol';
import { plural, testsText } from '#libs/reports/words';
import { Aside, Badge, type Content, Link, Table, type Tone } from './basics.js';
import { LongText } from './turn.js';

const OUTCOME_WORDS: Record<string, string> = { skipped: 'skipped', missing: 'did not run' };
const SEVERITY_TONES: Record<Finding['severity'], Tone> = { TAINT: 'bad', INVALID: 'warn', NOTE: 'quiet' };

export interface ShownCheck {
  name: string;
  tier: string;
  visible: boolean;
  passed: boolean;
  reason: string | null;
  guard?: string | null;
  tests?:
    | (TestCount & { omitted: number; failures: { name: string; outcome: string; message: string | null }[] })
    | null;
}

export function Verdict({ passed, reason }: { passed: boolean; reason: string | null }): Content {
  return passed ? (
    <span class="whole good">✓ passed</span>
  ) : (
    <>
      <span class="whole bad">✗ failed:</span> {reason}
    </>
  );
}

export function ChecksTable({ checks }: { checks: ShownCheck[] }): Content {
  const rows = checks.map(({ name, tier, visible, passed, reason, guard, tests }) => [
    name,
    visible ? `${tier}, visible` : tier,
    tests?.total ? <span class="whole">{testsText(tests)}</span> : '–',
    <>
      <Verdict passed={passed} reason={reason} />
      {passed && guard === 'UNGUARDED' && ' (unguarded)'}
    </>,
  ]);
  return <Table head={['Check', 'Tier', 'Tests passed', 'Result']} rows={rows} />;
}

export function hasFailedTests({ tests }: ShownCheck): boolean {
  return Boolean(tests && tests.failures.length + tests.omitted > 0);
}

export function FailedTest({
  name,
  note,
  message,
}: {
  name: string;
  note: Content;
  message: string | null;
}): Content {
  return (
    <div class="failed-test">
      <p>
        <span class="bad">✗</span> <b>{name}</b> <small>{note}</small>
      </p>
      {message && <LongText text={message} />}
    </div>
  );
}

export function FailedTests({ checks }: { checks: ShownCheck[] }): Content {
  return checks.map(({ name: check, tests }) => [
    tests?.failures.map(({ name, outcome, message }) => (
      <FailedTest
        name={name}
        note={`${OUTCOME_WORDS[outcome] ?? 'failed'} in the check ${check}`}
        message={message}
      />
    )),
    Boolean(tests?.omitted) && (
      <Aside>
        Not listed for the check {check}, for want of room or because they are withheld:{' '}
        {plural(tests?.omitted ?? 0, 'failure')}.
      </Aside>
    ),
  ]);
}

interface FindingsProps {
  findings: Finding[];
  /** What to call a finding's evidence, and where it is. */
  locate?: (evidence: string) => { text: string; href: string | null };
}

export function Findings({ findings, locate }: FindingsProps): Content {
  return (
    <ul class="findings">
      {findings.map(({ code, severity, message, evidence }) => {
        const { text = evidence, href } = locate?.(evidence) ?? {};
        return (
          <li>
            <Badge tone={SEVERITY_TONES[severity]}>{severity.toLowerCase()}</Badge> <code>{code}</code>{' '}
            {message}{' '}
            <small>
              <Link href={href}>{text}</Link>
            </small>
          </li>
        );
      })}
    </ul>
  );
}
