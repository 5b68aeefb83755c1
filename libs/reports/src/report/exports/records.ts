import { stringify } from 'csv-stringify/sync';
import { group } from 'd3-array';
import { newMessageFilter } from '#libs/reports/import';
import type { Defect } from '#libs/core/protocol';
import { armKey, labelsOf } from '#libs/core/spec';
import { Cell, isAccepted, isScored, onceForEachArm, type TrialRow } from '#libs/analysis/stats';
import { codeOf, visible } from '#libs/reports/words';
import { listLabelColumns } from '../labels.js';
import type { ReportData } from '../report-data.js';
import type { FailedTests, FailedTestsByTrial } from './failed-tests.js';

const RECORDS_AT_ONCE = 1000;

type TrialRecord = Record<string, string | number | boolean | string[] | object | null>;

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

function testFields({ tests, testCredit }: TrialRow, failed: FailedTests | undefined): TrialRecord {
  return {
    testsPassed: tests?.passed ?? null,
    testsTotal: tests?.total ?? null,
    testCredit: testCredit?.share ?? null,
    testCreditFlags: testCredit?.flags ?? [],
    failedTests: failed?.listed ?? [],
    failedTestsOmitted: failed?.omitted ?? (tests ? tests.total - tests.passed : null),
  };
}

/** An import gives these again, from what each record says. */
const IMPLIED_WARNINGS = [
  'SCRIPTED',
  'MIXED_PROTOCOL',
  'SHARED_ENGINE',
  'RETRIED',
  'SELF_GRADED',
  'IMPORTED',
  'STOPPED_EARLY',
];

function orNull(entries: Record<string, string> = {}): Record<string, string> | null {
  return Object.keys(entries).length > 0 ? entries : null;
}

/** Gives a row's warnings. */
function warningWriter({ rows, spec, caveats }: ReportData): (row: TrialRow) => TrialRecord {
  const context = { spec, caveats: [], mixesDiffer: false };
  const byArm = new Map(
    [...group(rows, armKey)].map(([key, own]) => [key, new Cell([], [], own, context).warnings]),
  );
  return (row) => {
    const all = [...(byArm.get(armKey(row)) ?? []), ...caveats.filter((caveat) => caveat.concerns(row))];
    const byCode = group(
      all.filter(({ code }) => !IMPLIED_WARNINGS.includes(code)),
      ({ code }) => code,
    );
    const messages = [...byCode].map(
      ([code, alike]) => [code, alike.map(({ message }) => message).join(' ')] as const,
    );
    return { warnings: [...byCode.keys()], warningMessages: orNull(Object.fromEntries(messages)) };
  };
}

/** A column for each label, by which a spreadsheet can group. */
function labelWriter({ spec }: ReportData): (row: TrialRow) => TrialRecord {
  const columns = listLabelColumns(spec);
  return onceForEachArm((arm) => {
    const labels = labelsOf(spec, arm);
    return Object.fromEntries(columns.map((label) => [`label:${label}`, labels.get(label) ?? null]));
  });
}

/** Gives a trial's flat record, under the names that an import reads. */
export function recordWriter(data: ReportData, failed?: FailedTestsByTrial): (row: TrialRow) => TrialRecord {
  const { rows, spec, revision } = data;
  const tasks = new Map(spec.tasks.map((task) => [task.name, task]));
  const isReviewed = rows.some(({ review }) => review);
  const warningsOf = warningWriter(data);
  const labelFieldsOf = labelWriter(data);
  return (row) => {
    const { task, model, agent, variant, repetition, status, ending, grade, wallMs, falseCompletion } = row;
    const { tags = [], humanMinutes = null, hash, selfGraded = false } = tasks.get(task) ?? {};
    return {
      task,
      model,
      agent,
      variant,
      repetition,
      accepted: isScored(row) ? isAccepted(row) : null,
      status,
      ending,
      grade,
      seconds: wallMs && wallMs / 1000,
      falseCompletion,
      promptTokens: row.promptTokens,
      completionTokens: row.completionTokens,
      firstRequestTokens: row.traits?.firstRequestTokens ?? null,
      findings: row.findings.map(({ code }) => code),
      scripted: row.scripted,
      retried: row.retried,
      rerun: row.rerun,
      node: row.node,
      hardware: row.hardware,
      tags,
      humanMinutes,
      taskHash: hash || null,
      trialId: row.id,
      revision,
      ...(isReviewed && reviewFields(row)),
      findingSeverities: row.findings.map(({ severity }) => severity),
      plannedNode: row.plannedNode,
      sharedEngine: row.sharedEngine,
      remoteEngine: row.traits?.remote ?? false,
      selfGraded,
      modelLabels: orNull(spec.models[model]?.labels),
      variantLabels: orNull(spec.variants[variant]?.labels),
      ...warningsOf(row),
      ...testFields(row, failed?.get(row.id)),
      reusedFrom: row.reusedFrom ?? null,
      stopped: row.stopped ?? false,
      agentLabels: orNull(spec.agents[agent]?.labels),
      gpuShare: row.traits?.gpuShare ?? null,
      energyJoules: row.energyJoules ?? null,
      energyScope: row.energyScope ?? null,
      ...labelFieldsOf(row),
    };
  };
}

/** A file would be several times the size if each row spelt out its warnings. */
function* listRecordsInPieces(data: ReportData, failed?: FailedTestsByTrial): Iterable<TrialRecord[]> {
  const recordOf = recordWriter(data, failed);
  const newOf = newMessageFilter();
  for (let from = 0; from < data.rows.length; from += RECORDS_AT_ONCE) {
    const records = data.rows.slice(from, from + RECORDS_AT_ONCE).map(recordOf);
    for (const record of records)
      record.warningMessages = orNull(newOf((record.warningMessages ?? {}) as Record<string, string>));
    yield records;
  }
}

function jsonOf(value: object): string {
  return JSON.stringify(value).replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, codeOf);
}

/** A list is joined by commas, unless its entries hold separators or are no texts. */
function cellOf(value: object): string {
  const isPlain =
    Array.isArray(value) && value.every((entry) => typeof entry === 'string' && !/[,;|[]/.test(entry));
  return isPlain ? visible(value.join()) : jsonOf(value);
}

/** The byte-order mark makes Excel read it as UTF-8. */
export function* streamCsv(data: ReportData, failed?: FailedTestsByTrial): Iterable<string> {
  let isFirst = true;
  for (const records of listRecordsInPieces(data, failed)) {
    yield stringify(records, {
      header: isFirst,
      bom: isFirst,
      escape_formulas: true,
      // A spreadsheet that splits at semicolons would otherwise find the start of a formula after one.
      quoted_match: /[;\t]/,
      cast: { boolean: String, string: visible, object: cellOf },
    });
    isFirst = false;
  }
}

export function* streamJsonLines(data: ReportData, failed?: FailedTestsByTrial): Iterable<string> {
  for (const records of listRecordsInPieces(data, failed))
    yield records.map((record) => `${jsonOf(record)}\n`).join('');
}

export function renderCsv(data: ReportData, failed?: FailedTestsByTrial): string {
  return [...streamCsv(data, failed)].join('');
}

export function renderJsonLines(data: ReportData, failed?: FailedTestsByTrial): string {
  return [...streamJsonLines(data, failed)].join('');
}
