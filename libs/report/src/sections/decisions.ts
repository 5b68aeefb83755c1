import { describeGate, type Outcome, percent, points, type StatedDecision } from '#libs/stats';
import { aside, type Content, facts, folded, list, type Markup, markup, table } from '../markup.js';
import { inWords, marksOf, plural } from '../words.js';
import { intervalText } from './intervals.js';

const INVALID_PAIRS_SHOWN = 200;
const SIGNS: Record<Outcome, [string, string]> = {
  MET: ['✓', 'good'],
  NOT_MET: ['✗', 'bad'],
  PENDING: ['…', ''],
  INSUFFICIENT_DATA: ['?', ''],
};

function differenceLine({ comparison, rule }: StatedDecision): Content {
  const [interval, { difference }] = [comparison.intervalBy(rule.interval), comparison];
  if (!interval || difference === null) return null;
  const at = (value: number): string => percent((value + 1) / 2);
  const marks = [-1, -0.5, 0, 0.5, 1].map(
    (
      mark,
    ) => markup`<line class="${mark === 0 ? 'thin' : 'grid'}" x1="${at(mark)}" x2="${at(mark)}" y1="0" y2="24"/>
      <text x="${at(mark)}" y="38" text-anchor="middle">${points(mark)}</text>`,
  );
  return markup`<svg class="difference" aria-hidden="true">${marks}
    <line class="span" x1="${at(interval.low)}" x2="${at(interval.high)}" y1="12" y2="12"/><circle class="dot" cx="${at(difference)}" cy="12" r="6"/></svg>`;
}

function evidenceOf({ comparison, adjustedPValue }: StatedDecision): Content {
  const { bootstrap, t, newcombe, pValue, wins, losses, ties, byTask } = comparison;
  return [
    facts([
      ['Bootstrap interval', bootstrap && intervalText(bootstrap, 'points')],
      ['t interval', t && intervalText(t, 'points')],
      ["Newcombe's, this task only", newcombe && intervalText(newcombe, 'points')],
      ['Sign-flip p-value', pValue?.toPrecision(2)],
      ["After Holm's adjustment", adjustedPValue !== pValue && adjustedPValue?.toPrecision(2)],
      ['Tasks won, lost, tied', `${wins}, ${losses}, ${ties}`],
    ]),
    table(
      ['Task', 'Pairs', 'Baseline', 'Candidate'],
      byTask.map(({ task, pairs, baseline, candidate }) => [task, pairs, baseline, candidate]),
      'numbers',
    ),
  ];
}

/** `said`: the warnings that the report gives for every arm. */
function decisionCard(decision: StatedDecision, said: Set<string>): Markup {
  const { name, outcome, summary, gates, comparison } = decision;
  const [sign, tone] = SIGNS[outcome];
  const { invalid, validPairs } = comparison;
  const gateRows = gates.map((gate) => {
    const { what, needs, seen, verdict } = describeGate(gate);
    const [mark, colour] =
      SIGNS[gate.passed === null ? 'INSUFFICIENT_DATA' : gate.passed ? 'MET' : 'NOT_MET'];
    return [
      markup`${what} <small>${needs}</small>`,
      seen,
      markup`<span class="${colour}">${mark}&nbsp;${verdict}</span>`,
    ];
  });
  const reasons = invalid
    .slice(0, INVALID_PAIRS_SHOWN)
    .map(
      ({ task, repetition, reason, baseline, candidate }) =>
        `${(baseline ?? candidate)?.model}, ${task}, repetition ${repetition}: ${reason}`,
    );
  const warnings = comparison.warnings.filter(({ message }) => !said.has(message));
  return markup`<div class="decision"><h3>${name} <span class="badge ${tone}">${sign} ${inWords(outcome)}</span></h3>
    <p>${summary}</p>${differenceLine(decision)}${table(['Gate', 'Observed', 'Verdict'], gateRows)}
    ${warnings.length > 0 && list(warnings.map(({ message }) => message))}
    ${aside([`${plural(validPairs, 'valid pair')}, ${invalid.length} invalid`, ...marksOf(decision)].join(' · '))}
    ${validPairs > 0 && folded('Intervals, and each task', evidenceOf(decision))}
    ${invalid.length > 0 && folded(invalid.length > reasons.length ? `The first ${reasons.length} invalid pairs` : 'The invalid pairs', list(reasons))}</div>`;
}

export function decisionsSection(decisions: StatedDecision[], said: Set<string>): Content {
  return decisions.length === 0
    ? markup`<p>No rule was set, so this report describes the results, and decides nothing.</p>`
    : decisions.map((decision) => decisionCard(decision, said));
}
