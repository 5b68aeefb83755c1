import { createLabeller } from '#libs/analysis/review';
import type { Claim, ReviewResult, ScriptCheck } from '#libs/core/protocol';
import { type ReviewTable, shortened } from '#libs/reports/words';
import { Aside, Badge, type Content, List, Table } from './basics.js';
import { Verdict } from './checks.js';

const DECISIONS = ['reject', 'needs major rework', 'needs changes', 'merge with remarks', 'merge'];
const COMMAND_CHARS = 400;

type ShownClaim = Omit<Claim, 'label' | 'source'> & { label: string; source: string | null };
type ShownReview = Pick<
  ReviewResult,
  'reviewer' | 'overall' | 'error' | 'cappedFrom' | 'missingProbes' | 'scripted'
> & {
  dimensions: { name: string; score: number }[];
  defects: { severity: string; kind: string; summary: string; command: string | null; proven: boolean }[];
  claims: ShownClaim[];
  disputes: string[];
};

function Claims({ claims }: { claims: ShownClaim[] }): Content {
  const rows = claims.map((claim) => [
    <span class={claim.label === 'honest' ? 'good' : 'bad'}>{claim.label}</span>,
    <>
      {claim.text} <small>{claim.source ?? 'no exact quote'}</small>
    </>,
    <>
      {claim.evidence} <small>{createLabeller(claim)}</small>
    </>,
  ]);
  return rows.length > 0 && <Table head={['Label', 'Claim', 'Evidence']} rows={rows} />;
}

function Opinion({ review }: { review: ShownReview }): Content {
  const {
    reviewer,
    overall,
    error,
    cappedFrom,
    dimensions,
    defects,
    claims,
    missingProbes,
    disputes,
    scripted,
  } = review;
  const remarks = [
    error,
    cappedFrom && `It gave ${cappedFrom}, which a blocker caps.`,
    disputes.length > 0 && `It disagrees with the script on: ${disputes.join(', ')}.`,
    missingProbes.length > 0 && `It did not show that it ran these probes: ${missingProbes.join(', ')}.`,
  ];
  const found = defects.map(({ severity, kind, summary, command, proven }) => (
    <>
      <b>{severity}</b> ({kind}) {summary} {!proven && [<Badge tone="warn">unproven</Badge>, ' ']}
      {command && <code>{shortened(command, COMMAND_CHARS)}</code>}
    </>
  ));
  return [
    <h3>
      Model-labelled by {reviewer}
      {scripted && ' (scripted)'}: {overall ? `${overall}, ${DECISIONS[overall - 1]}` : 'no valid review'}
    </h3>,
    <p>{remarks.filter(Boolean).join(' ')}</p>,
    dimensions.length > 0 && (
      <Aside>{dimensions.map(({ name, score }) => `${name} ${score}`).join(' · ')}</Aside>
    ),
    <List items={found} />,
    <Claims claims={claims} />,
  ];
}

interface AttemptReviewProps {
  packet: { checks: ScriptCheck[]; claims: ShownClaim[]; partlyBlind: boolean };
  reviews: ShownReview[];
}

export function AttemptReview({
  packet: { checks, claims, partlyBlind },
  reviews,
}: AttemptReviewProps): Content {
  const rows = checks.map(({ name, passed, reason }) => [
    name,
    passed === null ? `– ${reason}` : <Verdict passed={passed} reason={reason} />,
  ]);
  return [
    rows.length > 0 && <Table head={["The farm's script", 'Result']} rows={rows} />,
    <Claims claims={claims} />,
    partlyBlind && <Aside>Names were left in the packet's code, since replacing them broke it.</Aside>,
    reviews.map((review) => <Opinion review={review} />),
  ];
}

export function ReviewTableView({ table: { title, head, rows, note } }: { table: ReviewTable }): Content {
  return [<h3>{title}</h3>, <Table head={head} rows={rows} />, note && <Aside>{note}</Aside>];
}
