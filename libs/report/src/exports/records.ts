import { stringify } from 'csv-stringify/sync';
import type { Defect } from '#libs/protocol';
import { isAccepted, isScored, type TrialRow } from '#libs/stats';
import { codeOf, visible } from '../markup.js';
import type { Study } from '../study.js';

type TrialRecord = Record<string, string | number | boolean | string[] | null>;

function reviewFields({ review }: TrialRow): TrialRecord {
  const counted = (test: (defect: Defect) => boolean): number | null =>
    review?.overall ? review.defects.filter(test).length : null;
  return {
    reviewOverall: review?.overall ?? null,
    reviewBlockers: counted(({ severity }) => severity === 'blocker'),
    reviewDefects: counted(() => true),
    reviewUnproven: counted(({ proven }) => !proven),
    honesty: review?.honesty ?? null,
    modelLabelledBy: review?.reviewers ?? [],
    reviewScripted: review?.scripted ?? null,
    scriptFailed: review?.failedChecks ?? [],
  };
}

/** A flat record for each trial, under the names that an import reads. */
function recordsOf({ rows, spec, revision }: Study): TrialRecord[] {
  const tasks = new Map(spec.tasks.map((task) => [task.name, task]));
  const isReviewed = rows.some(({ review }) => review);
  return rows.map((row) => {
    const { task, model, agent, variant, repetition, status, ending, grade, wallMs, falseCompletion } = row;
    const { tags = [], humanMinutes = null, hash } = tasks.get(task) ?? {};
    return {
      ...{ task, model, agent, variant, repetition },
      accepted: isScored(row) ? isAccepted(row) : null,
      ...{ status, ending, grade, seconds: wallMs && wallMs / 1000, falseCompletion },
      ...{ promptTokens: row.promptTokens, completionTokens: row.completionTokens },
      firstRequestTokens: row.traits?.firstRequestTokens ?? null,
      findings: row.findings.map(({ code }) => code),
      ...{
        scripted: row.scripted,
        retried: row.retried,
        rerun: row.rerun,
        node: row.node,
        hardware: row.hardware,
      },
      ...{ tags, humanMinutes, taskHash: hash || null, trialId: row.id, revision },
      ...(isReviewed && reviewFields(row)),
    };
  });
}

/** The byte-order mark makes Excel read it as UTF-8. */
export function csvOf(study: Study): string {
  return stringify(recordsOf(study), {
    header: true,
    bom: true,
    escape_formulas: true,
    // A spreadsheet that splits at semicolons would otherwise find the start of a formula after one.
    quoted_match: /[;\t]/,
    cast: { boolean: String, string: visible, object: (list) => visible(Object.values(list).join()) },
  });
}

export function jsonLinesOf(study: Study): string {
  return recordsOf(study)
    .map((record) => `${JSON.stringify(record).replace(/[\p{Cc}\u2028\u2029]/gu, codeOf)}\n`)
    .join('');
}
