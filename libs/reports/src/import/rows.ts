import { type Arm, InputError, MAX_PLANNED_TRIALS, Problems } from '#libs/core/spec';
import { readCsv } from './csv.js';
import { guessDecimalMark } from './decimal-marks.js';
import { type CellReader, describe, type Described } from './details.js';
import { type Field, parseMap, type Table } from './fields.js';
import { readJsonLines } from './json-lines.js';
import {
  NAME_RULE,
  readAmount,
  readList,
  readName,
  readRepetition,
  readTruth,
  TRUTH_RULE,
} from './values.js';

export const MAX_IMPORT_BYTES = 15 * 1024 ** 2;
const MAX_LINES = 1_100_000;
const NAMED = ['task', 'model', 'agent', 'variant'] as const;
const UNNAMED = 'default';

export interface ImportedRow extends Arm, Described {
  line: number;
  task: string;
  repetition: number;
  /** Null for a trial that was not scored. */
  accepted: boolean | null;
  wallMs: number | null;
  falseCompletion: boolean | null;
  tags: string[];
  humanMinutes: number | null;
}

function tableOf(text: string, file: string, map: unknown, problems: Problems): Table {
  if (text.trim() === '') throw InputError.of(file, 'is empty');
  if (text.includes('\0')) throw InputError.of(file, 'is not UTF-8 text; save it as CSV in UTF-8');
  if (/^\s*\[\s*\{/.test(text))
    throw InputError.of(file, "is a JSON array; write one object on each line, as `jq -c '.[]'` does");
  const lines = text.replace(/^\ufeff/, '').split(/\r{0,3}\n|\r/, MAX_LINES + 1);
  if (lines.length > MAX_LINES) throw InputError.of(file, `has over ${MAX_LINES} lines`);
  const isJson = lines.slice(0, 100).some((line) => /^\s*\{\s*("|$)/.test(line));
  return (isJson ? readJsonLines : readCsv)(lines, file, parseMap(map), problems);
}

function amountReader(table: Table, field: Field, file: string): (text: string) => number | null | undefined {
  const mark = guessDecimalMark(table, field, file);
  return (text) => readAmount(text, mark);
}

function readRows(table: Table, file: string, problems: Problems): ImportedRow[] {
  const readSeconds = amountReader(table, 'seconds', file);
  const readMinutes = amountReader(table, 'humanMinutes', file);
  const messages = new Map<string, string>();
  return table.rows.flatMap(({ line, cells }) => {
    let isWhole = true;
    const value: CellReader = (field, read, expected, absent) => {
      if (!table.fields.includes(field)) return absent;
      const text = cells[field] ?? '';
      const result = read(text);
      if (result !== undefined) return result;
      problems.add(
        file,
        `line ${line}`,
        `${field} is ${JSON.stringify(text.slice(0, 60))}; expected ${expected}`,
      );
      isWhole = false;
      return absent;
    };
    const [task = '', model = '', agent = '', variant = ''] = NAMED.map((field) =>
      value(field, readName, NAME_RULE, UNNAMED),
    );
    const amount = "a number of 0 or more, with the same decimal mark as the column's others";
    const seconds = value('seconds', readSeconds, amount, null);
    const row = {
      ...describe(value, messages),
      line,
      task,
      model,
      agent,
      variant,
      repetition: value('repetition', readRepetition, 'a whole number', 1),
      accepted: value('accepted', readTruth, TRUTH_RULE, null),
      wallMs: seconds && Math.round(seconds * 1000),
      falseCompletion: value('falseCompletion', readTruth, TRUTH_RULE, null),
      tags: readList(cells.tags ?? '').flatMap((tag) => readName(tag) ?? []),
      humanMinutes: value('humanMinutes', readMinutes, amount, null) || null,
    };
    return isWhole ? row : [];
  });
}

/** Rows that are each readable, and contradict each other. */
function checkAgreement(rows: ImportedRow[], { fields }: Table, file: string, problems: Problems): void {
  const firsts = new Map<string, ImportedRow>();
  const firstWith = (key: string, row: ImportedRow): ImportedRow =>
    firsts.get(key) ?? (firsts.set(key, row), row);
  const unmapped = (['model', 'agent', 'variant', 'repetition'] as const).filter(
    (field) => !fields.includes(field),
  );
  const hint =
    unmapped.length > 0 ? `; if a column tells them apart, --map it to ${unmapped.join(' or ')}` : '';
  for (const row of rows) {
    const add = (cause: string): void => problems.add(file, `line ${row.line}`, cause);
    const twin = firstWith(
      [...NAMED.map((field) => row[field]), row.repetition, row.plannedNode].join('\0'),
      row,
    );
    if (twin !== row) add(`is a duplicate of line ${twin.line}${hint}`);
    // An experiment may well have the models q and Q.
    for (const field of row.taskHash ? [] : NAMED) {
      const other = firstWith(`${field}\n${row[field].toLowerCase()}`, row);
      if (other[field] !== row[field])
        add(
          `the ${field} "${row[field]}" is "${other[field]}" on line ${other.line}; spell them alike, or further apart`,
        );
    }
    const timed = row.humanMinutes && firstWith(`minutes\n${row.task}`, row);
    if (timed && timed.humanMinutes !== row.humanMinutes)
      add(`its task has other humanMinutes on line ${timed.line}`);
  }
}

/** Reads CSV or JSON Lines, with a row for each trial. It throws every problem at once, by line. */
export function readResults(text: string, file: string, map: unknown = {}): ImportedRow[] {
  const problems = new Problems();
  const table = tableOf(text, file, map, problems);
  if (table.rows.length > MAX_PLANNED_TRIALS)
    throw InputError.of(file, `has ${table.rows.length} rows; the limit is ${MAX_PLANNED_TRIALS}`);
  const rows = readRows(table, file, problems);
  checkAgreement(rows, table, file, problems);
  if (problems.orThrow(rows).length === 0) throw InputError.of(file, 'has a header, and no rows');
  return rows;
}
