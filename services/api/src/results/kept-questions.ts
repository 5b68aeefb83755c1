// What opening an experiment asks. For a large one that has finished, the answers are worked out ahead.

import { ARM_FACTORS, hashOf } from '#libs/core/spec';
import type { Selection } from '../worker/selection.js';

export interface Question {
  name: string;
  /** The field's arguments, with their defaults. */
  query: object;
  readOnly: boolean;
}

/** Each with all that lies under it. */
function whole(names: string): Selection {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, {}]));
}

const MATRIX = {
  ...whole('rows columns notes'),
  cells:
    whole(`row column labels counts stopped rate interval wilson tier tasks visiblePasses fullPasses outcomes
    findings falseCompletions acceptedPerHour promptTokensPerAccepted joulesPerAccepted energyScopes medianWallMs
    warnings review`),
};

const DECISIONS = {
  ...whole(`name rule intervals outcome scope reason summary gates adjustedPValue registered look firstLook stop amended
    originalOutcome ranOn`),
  comparison: whole(`tasks validPairs invalidPairs attrition difference baselineRate candidateRate interval
    onTheseTasks bootstrap t newcombe pValue wins losses ties byTask warnings`),
};

const FAILURES = {
  ...whole('planned accepted unfinished'),
  groups: whole('cause trials checks findings tasks arms examples trialsRead tests testsOmitted reasons'),
};

export const KEPT_QUESTIONS = [
  { name: 'matrix', query: { rows: [...ARM_FACTORS], columns: [], measure: 'accepted' }, selection: MATRIX },
  { name: 'decisions', query: {}, selection: DECISIONS },
  { name: 'failures', query: { examples: 3 }, selection: FAILURES },
  { name: 'ties', query: { measure: 'accepted', contrasts: 3 }, selection: {} },
  { name: 'best', query: {}, selection: {} },
  { name: 'savings', query: {}, selection: {} },
  { name: 'review', query: {}, selection: {} },
] as const;

/** An argument that is null is as one that is left out. */
export function identifyQuestion({ name, query, readOnly }: Question): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? null) !== null);
  return hashOf([name, Object.fromEntries(given), readOnly]);
}

function covers(kept: Selection, asked: Selection): boolean {
  return (
    Object.keys(kept).length === 0 ||
    Object.entries(asked).every(
      ([field, inner]) => field === '__typename' || (kept[field] !== undefined && covers(kept[field], inner)),
    )
  );
}

/** Whether an answer to it, with these fields, is among those that are kept for this revision. */
export function isKept(question: Question, selection: Selection, revision: number): boolean {
  const asked = identifyQuestion(question);
  return KEPT_QUESTIONS.some(
    (kept) =>
      identifyQuestion({ ...question, name: kept.name, query: { ...kept.query, revision } }) === asked &&
      covers(kept.selection, selection),
  );
}
