import { sum } from 'd3-array';
import { computeHardwareMix, computeSavings, highestFirst } from '#libs/analysis/stats';
import type { AttemptResult, TrialResult } from '#libs/core/protocol';
import { armKey, describeSample, labelsOf, listArms } from '#libs/core/spec';
import {
  ArmIntervals,
  Aside,
  type Content,
  EngineUseTable,
  Limitations,
  MeasuredSpeeds,
  Method,
  Notice,
} from '#libs/reports/components';
import {
  count,
  createArmNamer,
  describeBest,
  describeSavings,
  findMainAttempt,
  listLimitations,
  plural,
} from '#libs/reports/words';
import { type Failure, listFailures } from './failures.js';
import { buildGrid } from './layout.js';
import { PAGE_END, renderHtml, renderPageStart } from './page.js';
import { armsIn, type ReportData, type ShownArm } from './report-data.js';
import { costsSection, speedSection } from './sections/costs.js';
import { creditSection } from './sections/credit.js';
import { decisionsSection } from './sections/decisions.js';
import { failuresSection, unscoredNotice } from './sections/failures.js';
import { breakdownSection, matrixSection } from './sections/heat.js';
import { horizonSection } from './sections/horizon.js';
import { gridSection, labelsSection } from './sections/layout.js';
import { outcomesSection } from './sections/outcomes.js';
import { reviewSection } from './sections/review.js';
import { sweepsSection } from './sections/sweeps.js';
import { tiesSection } from './sections/ties.js';
import { ArmPage, type TrialLinks } from './trial/arm.js';
import type { Evidence } from './trial/evidence.js';
import { TrialPage } from './trial/trial.js';

export const MAX_TRIAL_PAGES = 5000;
export const MAX_REPORTED_ARMS = 500;
/** In characters: what the trials share, what one may take, and where evidence stops. */
const ROOM = { shared: 30_000_000, forOne: 600_000, hard: 60_000_000 };

/** Gives why not, if the artifacts cannot or should not be read. */
export type EvidenceReader = (attempt: AttemptResult) => Promise<Evidence | string>;

function renderHeader(
  { name, spec, rows, state, revision, registeredRevision, createdAt, importedFrom }: ReportData,
  arms: ShownArm[],
  failures: Failure[],
): Content {
  const unscored = rows.filter(({ status }) => status === 'INVALID' || status === 'ERRORED').length;
  const about = [
    `${plural(rows.length, 'trial')} of ${plural(arms.length, 'arm')} on ${describeSample(spec) ?? plural(spec.tasks.length, 'task')}`,
    `${importedFrom === null ? 'submitted' : 'imported'} ${createdAt.toISOString().slice(0, 10)}`,
    `revision ${revision}`,
  ];
  const savings = describeSavings(computeSavings(rows), rows.length);
  const shown = arms.filter(({ cell }) => cell.warnings.some(({ code }) => code === 'TEST_OUTPUT_SHOWN'));
  const notices = [
    rows.some(({ scripted }) => scripted) &&
      'Scripted models gave replies here. Their results say nothing of a real model.',
    shown.length > 0 &&
      `These arms were shown hidden tests' output, and tried again: ${shown.map((arm) => arm.name).join(', ')}.`,
    state !== 'COMPLETED' && `The experiment is not complete: its state is ${state}.`,
    revision > registeredRevision && 'This result was amended after it was first recorded.',
  ].filter(Boolean);
  return [
    <h1>{name}</h1>,
    <Aside>{about.join(' · ')}</Aside>,
    savings && <Aside>{savings}</Aside>,
    notices.length > 0 && <Notice>{notices.join(' ')}</Notice>,
    unscoredNotice(failures, unscored, rows.length),
  ];
}

function renderOverview(
  data: ReportData,
  arms: ShownArm[],
  trials: TrialResult[],
  hrefOf: TrialLinks,
): Content {
  const failures = listFailures(trials, new Map(data.rows.map((row) => [row.id, row])));
  const limitations = listLimitations(arms);
  const said = new Set(
    limitations.flatMap(({ message, code }) => (code === 'SCRIPTED' || code === 'IMPORTED' ? message : [])),
  );
  const review: [string, string, Content] = ['review', 'Blind review', reviewSection(data, arms, hrefOf)];
  // Passing its own tests says less of a project than its review does.
  const reviewLeads = data.spec.tasks.some(({ selfGraded }) => selfGraded);
  const { speeds = [], engineUse = [] } = data;
  const countOf = (status: 'invalid' | 'errored'): number => sum(arms, ({ cell }) => cell.counts[status]);
  const grid = buildGrid(data, data.layout);
  const sections: [string, string, Content][] = [
    [
      'decisions',
      'Decisions',
      (!data.best || data.decisions.length > 0) && decisionsSection(data.decisions, said, hrefOf),
    ],
    ['best', 'The best arm', data.best && <p>{describeBest(data.best)}</p>],
    ...(reviewLeads ? [review] : []),
    ['matrix', 'Accepted trials', grid ? gridSection(grid, arms) : matrixSection(data, arms)],
    ['sweeps', 'Sweeps', sweepsSection(data, arms)],
    ['labels', 'Labels', labelsSection(data, arms)],
    [
      'intervals',
      'Intervals',
      <ArmIntervals arms={arms} tiers={highestFirst(data.spec.tiers).map(({ name }) => name)} />,
    ],
    ['credit', 'Partial credit', creditSection(data, arms)],
    ['ties', 'What cannot be told apart', tiesSection(data, arms)],
    ['tags', 'By tag', breakdownSection(data, arms, 'tag')],
    ['tasks', 'By task', breakdownSection(data, arms, 'task')],
    ['horizon', 'Time horizon', horizonSection(data, arms)],
    ...(reviewLeads ? [] : [review]),
    ['causes', 'Outcomes by cause', data.importedFrom === null && outcomesSection(arms)],
    ['failures', 'Why trials failed', failuresSection(failures, createArmNamer(listArms(data.spec)), hrefOf)],
    ['costs', 'Time and tokens', costsSection(arms)],
    ['engines', 'How much the engines worked', engineUse.length > 0 && <EngineUseTable uses={engineUse} />],
    ['speed', 'Speed against context depth', speedSection(trials)],
    [
      'measured-speed',
      'Measured speed of each node',
      speeds.length > 0 && <MeasuredSpeeds speeds={speeds} />,
    ],
    [
      'limits',
      'What these numbers are not',
      <Limitations
        limitations={limitations}
        counts={{ planned: data.rows.length, invalid: countOf('invalid'), errored: countOf('errored') }}
        tasks={data.spec.tasks.length}
      />,
    ],
    ['method', 'How they were made', <Method experiment={data} hardware={computeHardwareMix(data.rows)} />],
  ];
  const shown = sections.filter(([, , content]) => content);
  const isCut = trials.length === MAX_TRIAL_PAGES && data.rows.length > MAX_TRIAL_PAGES;
  return (
    <main>
      {renderHeader(data, arms, failures)}
      <nav>
        {shown.map(([id, title]) => (
          <a href={`#${id}`}>{title}</a>
        ))}
      </nav>
      {shown.map(([id, title, content]) => (
        <section id={id}>
          <h2>{title}</h2>
          {content}
        </section>
      ))}
      {isCut && (
        <Aside>
          Only the first {count(MAX_TRIAL_PAGES)} trials have a page, and count for the speeds and the reasons
          for failure.
        </Aside>
      )}
      <Aside>Made by Trialfarm.</Aside>
    </main>
  );
}

/** One HTML file, in pieces, so that only one trial's evidence is in memory at a time. `trials` get a page each. */
export async function* renderReport(
  data: ReportData,
  trials: TrialResult[],
  read: EvidenceReader,
): AsyncIterable<string> {
  const arms = armsIn(data);
  const pages = new Map(trials.map(({ id }, index) => [id, `#trial-${index + 1}`]));
  const hrefOf: TrialLinks = (id) => pages.get(id);
  yield renderPageStart(data.name) + renderHtml(renderOverview(data, arms, trials, hrefOf));
  for (const arm of arms)
    yield renderHtml(<ArmPage arm={arm} labels={labelsOf(data.spec, arm)} hrefOf={hrefOf} />);

  const byKey = new Map(arms.map((arm) => [armKey(arm), arm]));
  const rows = new Map(data.rows.map((row) => [row.id, row]));
  const roomChars = Math.min(ROOM.forOne, ROOM.shared / trials.length);
  let written = 0;
  const evidenceOf = (trial: TrialResult): Promise<Evidence | string> | string => {
    const attempt = findMainAttempt(trial);
    if (trial.withheld) return 'Its task is sealed, so its transcript, commands and diff are withheld.';
    if (!attempt?.artifacts.length) return 'Its evidence is not stored, or is withheld from this token.';
    return written > ROOM.hard
      ? 'The report is too large to hold this transcript. A bundle has it.'
      : read(attempt);
  };
  for (const [index, trial] of trials.entries()) {
    const arm = byKey.get(armKey(trial));
    const row = rows.get(trial.id);
    if (!arm || !row) continue;
    const evidence = await evidenceOf(trial);
    const html = renderHtml(
      <TrialPage
        number={index + 1}
        arm={arm}
        row={row}
        trial={trial}
        evidence={evidence}
        roomChars={roomChars}
      />,
    );
    written += html.length;
    yield html;
  }
  yield PAGE_END;
}
