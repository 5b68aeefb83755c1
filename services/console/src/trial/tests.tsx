import { REPORTED_TESTS_FILE, type ReportedTests } from '#libs/core/protocol';
import {
  Aside,
  AttemptNotes,
  ChecksTable,
  type Content,
  FailedTests,
  hasFailedTests,
  RoundsTable,
  Table,
} from '#libs/reports/components';
import { plural } from '#libs/reports/words';
import { MAX_SHOWN_BYTES, type StoredFile, useArtifactText } from '../api/artifacts.js';
import { Card } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { ArtifactText } from './artifacts.js';
import type { Attempt } from './trial.js';

const OUTCOMES = {
  passed: ['✓ passed', 'good'],
  failed: ['✗ failed', 'bad'],
  skipped: ['○ skipped', 'warn'],
} as const;

function EveryTest({ check, artifact }: { check: string; artifact: StoredFile }): Content {
  const list = (json: string | null): Content => {
    const { tests, omitted } = JSON.parse(json ?? '') as ReportedTests;
    const rows = tests.map(({ name, outcome }) => [
      <span class={`whole ${OUTCOMES[outcome][1]}`}>{OUTCOMES[outcome][0]}</span>,
      name,
    ]);
    return [
      <Table head={['Result', 'Test']} rows={rows} />,
      <Aside>
        As the test runner reported them.{omitted > 0 && ` Its report has ${plural(omitted, 'more test')}.`}
      </Aside>,
    ];
  };
  return (
    <Card title={`Every test of the check ${check}`}>
      <Loaded query={useArtifactText(artifact)}>{list}</Loaded>
    </Card>
  );
}

export function Tests({ attempt }: { attempt: Attempt }): Content {
  const { checks, rounds, artifacts } = attempt;
  if (checks.length === 0) return <Empty title="No check has run on this attempt." />;
  const lists = checks.flatMap(({ name: check }) => {
    const artifact = artifacts.find(
      ({ name, bytes }) => name === `checks/${check}/${REPORTED_TESTS_FILE}` && bytes <= MAX_SHOWN_BYTES,
    );
    return artifact ? { check, artifact } : [];
  });
  const outputs = artifacts.filter(
    ({ name, bytes }) => /^checks\/.+\//.test(name) && !name.endsWith(REPORTED_TESTS_FILE) && bytes > 0,
  );
  return (
    <>
      <Card title="Checks">
        <ChecksTable checks={checks} />
        <AttemptNotes attempt={attempt} />
      </Card>
      {checks.some(hasFailedTests) && (
        <Card title="Failed tests">
          <FailedTests checks={checks} />
        </Card>
      )}
      {lists.map((list) => (
        <EveryTest {...list} />
      ))}
      {rounds.length > 0 && (
        <Card title="Rounds">
          <RoundsTable rounds={rounds} />
        </Card>
      )}
      {outputs.length > 0 && (
        <Card title="What the checks wrote">
          {outputs.map((artifact) => (
            <ArtifactText artifact={artifact} />
          ))}
        </Card>
      )}
    </>
  );
}
