import type { TrialRow } from '#libs/analysis/stats';
import { type AttemptResult, type CheckResult, fitFailures, type TrialResult } from '#libs/core/protocol';
import {
  Aside,
  AttemptFacts,
  AttemptNotes,
  AttemptReview,
  ChecksTable,
  type Content,
  FailedTests,
  Findings,
  hasFailedTests,
  List,
  Part,
  RoundsTable,
} from '#libs/reports/components';
import { findMainAttempt, inWords } from '#libs/reports/words';
import { listReasons } from '../failures.js';
import type { ShownArm } from '../report-data.js';
import { Reasons } from '../sections/failures.js';
import { OutcomeText } from './arm.js';
import { type Evidence, EvidenceParts } from './evidence.js';

const LEAST_FAILURE_CHARS = 2000;

/** The checks with failed tests, which share `roomChars`. */
function fitChecks(checks: CheckResult[], roomChars: number): CheckResult[] {
  const failing = checks.filter(hasFailedTests);
  return failing.map(({ tests, ...check }) => {
    if (!tests) return check;
    const failures = fitFailures(tests.failures, roomChars / failing.length);
    return {
      ...check,
      tests: { ...tests, failures, omitted: tests.omitted + tests.failures.length - failures.length },
    };
  });
}

function AttemptParts({ attempt, roomChars }: { attempt: AttemptResult; roomChars: number }): Content {
  const { cause, checks, findings, rounds, packet, reviews } = attempt;
  const failing = fitChecks(checks, Math.max(LEAST_FAILURE_CHARS, roomChars / 3));
  return [
    cause && <p>{cause}</p>,
    <AttemptFacts attempt={attempt} />,
    <Part title="Checks">{checks.length > 0 && <ChecksTable checks={checks} />}</Part>,
    <AttemptNotes attempt={attempt} />,
    <Part title="Failed tests">{failing.length > 0 && <FailedTests checks={failing} />}</Part>,
    <Part title="Rounds">{rounds.length > 0 && <RoundsTable rounds={rounds} />}</Part>,
    <Part title="Findings">{findings.length > 0 && <Findings findings={findings} />}</Part>,
    <Part title="Review">{packet && <AttemptReview packet={packet} reviews={reviews} />}</Part>,
  ];
}

interface TrialPageProps {
  number: number;
  arm: ShownArm;
  row: TrialRow;
  trial: TrialResult;
  /** Or why it is not shown. */
  evidence: Evidence | string;
  roomChars: number;
}

export function TrialPage({ number, arm, row, trial, evidence, roomChars }: TrialPageProps): Content {
  const main = findMainAttempt(trial);
  const others = trial.attempts
    .filter((attempt) => attempt !== main)
    .map(({ node, ending, grade, cause }) =>
      [`On ${node}: ${inWords(ending ?? 'RUNNING')}.`, grade && `Grade ${grade}.`, cause]
        .filter(Boolean)
        .join(' '),
    );
  return (
    <article class="page" id={`trial-${number}`}>
      <nav>
        <a href="#matrix">← The report</a>
        <a href={arm.href}>← {arm.name}</a>
      </nav>
      <h1>
        {trial.task}, repetition {trial.repetition}
      </h1>
      <p>
        <b>
          <OutcomeText row={row} />
        </b>
      </p>
      <Reasons reasons={listReasons(trial)} />
      <Aside>
        <code>{trial.id}</code>
        {trial.reusedFrom && (
          <>
            , reused from <code>{trial.reusedFrom}</code>
          </>
        )}
      </Aside>
      {main && <AttemptParts attempt={main} roomChars={roomChars} />}
      <Part title="Other attempts">{others.length > 0 && <List items={others} />}</Part>
      {main &&
        (typeof evidence === 'string' ? (
          <Aside>{evidence}</Aside>
        ) : (
          <EvidenceParts evidence={evidence} roomChars={roomChars} />
        ))}
    </article>
  );
}
