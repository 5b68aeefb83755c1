// What went wrong, and the way to the turn that it came from.

import { ARTIFACT, type Changes } from '#libs/core/protocol';
import {
  Aside,
  type Content,
  FailedTests,
  Findings,
  hasFailedTests,
  List,
  Verdict,
} from '#libs/reports/components';
import { findLastWrite, inWords, plural, readEvidenceTurn } from '#libs/reports/words';
import { MAX_SHOWN_BYTES, useArtifactText } from '../api/artifacts.js';
import { Advice } from '../parts/advice.js';
import { Card } from '../parts/page.js';
import { type Attempt, type Links, type Trial, useOutline } from './trial.js';

const SHOWN = { failures: 3, files: 5 };

interface AttemptProps {
  attempt: Attempt;
  links: Links;
}

function Failures({ attempt, links }: AttemptProps): Content {
  const failed = attempt.checks.filter(({ passed, tier }) => !passed && tier !== 'info');
  const failures = failed.flatMap(({ tests }) => tests?.failures ?? []);
  const shown = new Set(failures.slice(0, SHOWN.failures));
  const tested = failed.filter(hasFailedTests).map((check) => ({
    ...check,
    tests: check.tests && {
      ...check.tests,
      failures: check.tests.failures.filter((failure) => shown.has(failure)),
    },
  }));
  return (
    <>
      <FailedTests checks={tested} />
      {failures.length > shown.size && (
        <p>
          <a href={links.toTab('tests')}>{plural(failures.length - shown.size, 'more failed test')}</a>
        </p>
      )}
      {failed
        .filter((check) => !hasFailedTests(check))
        .map(({ name, reason }) => (
          <p>
            The check <a href={links.toTab('tests')}>{name}</a> <Verdict passed={false} reason={reason} />
          </p>
        ))}
    </>
  );
}

/** The turns that last wrote the changed files. Work that changed nothing ended in its last turn. */
function Origins({ attempt, links }: AttemptProps): Content {
  const transcript = useOutline(attempt).data;
  const changes = useArtifactText(
    attempt.artifacts.find(({ name, bytes }) => name === ARTIFACT.changes && bytes <= MAX_SHOWN_BYTES),
  ).data;
  const last = transcript?.outline.findLast(({ kind }) => kind === 'MAIN');
  if (!transcript || !last || changes === undefined) return null;
  const { modified = [], added = [] } = JSON.parse(changes ?? '{}') as Partial<Changes>;
  const written = [...modified, ...added]
    .flatMap((path) => {
      const turn = findLastWrite(path, transcript.writes);
      return turn === null ? [] : { path, turn };
    })
    .sort((a, b) => b.turn - a.turn);
  const items = written.slice(0, SHOWN.files).map(({ path, turn }) => (
    <>
      <a href={links.toTurn(turn)}>Turn {turn}</a> last wrote <code>{path}</code>
    </>
  ));
  return (
    <>
      <h3>Where to look</h3>
      <List
        items={[
          ...items,
          <>
            <a href={links.toTurn(last.number)}>Turn {last.number}</a> is the last
          </>,
        ]}
      />
    </>
  );
}

function AttemptFindings({ attempt: { findings, artifacts }, links }: AttemptProps): Content {
  const locate = (evidence: string): { text: string; href: string | null } => {
    const turn = readEvidenceTurn(evidence);
    if (turn !== null)
      return { text: `turn ${turn}`, href: artifacts.length > 0 ? links.toTurn(turn) : null };
    const artifact = artifacts.find(({ name }) => name.startsWith(evidence));
    if (evidence === ARTIFACT.diff && artifact) return { text: 'the changes', href: links.toTab('changes') };
    return { text: evidence, href: artifact ? links.toArtifact(artifact.name) : null };
  };
  return <Findings findings={findings} locate={locate} />;
}

export function Summary({
  trial,
  attempt,
  links,
}: Omit<AttemptProps, 'attempt'> & { trial: Trial; attempt: Attempt | undefined }): Content {
  const isMain = !attempt || attempt.scored || !trial.attempts.some(({ scored }) => scored);
  const { mainCause = null, statusReason = null } = isMain ? trial : {};
  const ending = attempt?.ending && attempt.ending !== 'EXITED' ? inWords(attempt.ending) : null;
  const problem = mainCause?.title ?? ending;
  if (isMain && !problem && !attempt?.findings.length) return null;
  return (
    <Card title={problem ?? (isMain ? 'Findings' : 'Another attempt')}>
      {!isMain && <Aside>This attempt did not give the trial its status.</Aside>}
      {statusReason && <p>{statusReason}</p>}
      {attempt?.cause && !statusReason?.includes(attempt.cause) && <p>{attempt.cause}</p>}
      <Advice text={mainCause?.advice} />
      {attempt && <Failures attempt={attempt} links={links} />}
      {attempt && problem && <Origins attempt={attempt} links={links} />}
      {attempt &&
        attempt.findings.length > 0 && [
          problem && <h3>Findings</h3>,
          <AttemptFindings attempt={attempt} links={links} />,
        ]}
    </Card>
  );
}
