import { isScored } from '#libs/analysis/stats';
import type { TrialResult } from '#libs/core/protocol';
import type { Arm } from '#libs/core/spec';
import { Aside, type Content, Folded, Link, List, Notice } from '#libs/reports/components';
import { count, plural, shortened } from '#libs/reports/words';
import type { Failure, Reason } from '../failures.js';
import { OutcomeText, type TrialLinks } from '../trial/arm.js';

const SHOWN = { unfolded: 20, failures: 500, trials: 6, chars: 600 };

function ReasonText({ reason: { source, text, isNote } }: { reason: Reason }): Content {
  return (
    <span class={isNote ? 'aside' : undefined}>
      {source && [<b>{source}:</b>, ' ']}
      {shortened(text, SHOWN.chars)}
    </span>
  );
}

export function Reasons({ reasons }: { reasons: Reason[] }): Content {
  return (
    <List
      items={reasons.map((reason) => (
        <ReasonText reason={reason} />
      ))}
    />
  );
}

/** A reader must not take a rate that leaves trials out for the whole story. */
export function unscoredNotice(failures: Failure[], unscored: number, planned: number): Content {
  const causes = failures.filter(({ row }) => !isScored(row));
  const reason = causes[0]?.reasons[0];
  return (
    reason && (
      <Notice>
        {count(unscored)} of {plural(planned, 'trial')} could not be scored.{' '}
        <a href="#failures">{causes.length > 1 ? 'The most frequent cause' : 'The cause'}</a>:{' '}
        <ReasonText reason={reason} />
      </Notice>
    )
  );
}

export function failuresSection(
  failures: Failure[],
  nameOf: (arm: Arm) => string,
  hrefOf: TrialLinks,
): Content {
  const linkTo = (trial: TrialResult, index: number): Content => [
    index > 0 && '; ',
    <Link href={hrefOf(trial.id)}>
      {nameOf(trial)} on {trial.task}
      {trial.repetition > 1 && ` (${trial.repetition})`}
    </Link>,
  ];
  const entries = failures.slice(0, SHOWN.failures).map(({ row, reasons, trials }) => (
    <div class="failure">
      <b>
        <OutcomeText row={row} />
      </b>
      {trials.length > 1 && `, ${count(trials.length)} trials`}: {trials.slice(0, SHOWN.trials).map(linkTo)}
      {trials.length > SHOWN.trials && `; and ${count(trials.length - SHOWN.trials)} more`}
      <Reasons reasons={reasons} />
    </div>
  ));
  const rest = entries.slice(SHOWN.unfolded);
  return (
    entries.length > 0 && [
      entries.slice(0, SHOWN.unfolded),
      rest.length > 0 && <Folded title={`${count(rest.length)} more`}>{rest}</Folded>,
      failures.length > entries.length && (
        <Aside>{count(failures.length - entries.length)} more are on their trials' pages.</Aside>
      ),
      <Aside>Notes, in small print, change no status. They often show how the work came to fail.</Aside>,
    ]
  );
}
