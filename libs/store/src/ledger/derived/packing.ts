// An experiment's rows as one text, column by column. Reading it takes a fortieth of the time that the tables take.

import { getOrCreate } from '#libs/core/collections';
import type { StoredRow } from '../rows.js';

/** Many trials' ids differ only after their last slash. */
type Fields = Omit<StoredRow, 'id'> & Record<'idHead' | 'idTail', string>;

/** Each distinct value once, and for each row its value's index. Without indexes, all values are equal or all differ. */
type Column = [values: unknown[], indexes?: string];

interface Packed {
  count: number;
  columns: Partial<Record<keyof Fields, Column>>;
}

function chooseArray(values: unknown[]): typeof Uint8Array | typeof Uint16Array | typeof Uint32Array {
  if (values.length <= 2 ** 8) return Uint8Array;
  return values.length <= 2 ** 16 ? Uint16Array : Uint32Array;
}

function packColumn(cells: unknown[]): Column {
  const values: unknown[] = [];
  const byValue = new Map<unknown, number>();
  const byContent = new Map<string, number>();
  const add = (cell: unknown): number => values.push(cell) - 1;
  const indexes = cells.map((cell = null) =>
    getOrCreate(byValue, cell, () =>
      typeof cell === 'object' ? getOrCreate(byContent, JSON.stringify(cell), () => add(cell)) : add(cell),
    ),
  );
  if (values.length === 1 || values.length === cells.length) return [values];
  return [values, Buffer.from(new (chooseArray(values))(indexes).buffer).toString('base64')];
}

export function packRows(rows: StoredRow[]): string {
  const names = new Set<keyof StoredRow>();
  for (const row of rows) for (const name in row) names.add(name as keyof StoredRow);
  names.delete('id');
  const packed: Packed = {
    count: rows.length,
    columns: {
      ...Object.fromEntries([...names].map((name) => [name, packColumn(rows.map((row) => row[name]))])),
      idHead: packColumn(rows.map(({ id }) => id.slice(0, id.lastIndexOf('/') + 1))),
      idTail: packColumn(rows.map(({ id }) => id.slice(id.lastIndexOf('/') + 1))),
    },
  };
  return JSON.stringify(packed);
}

class Reader<Value> {
  private readonly values: Value[];
  private readonly indexes: Uint32Array;

  /** `indexes` are those of a column that has none of its own. */
  constructor([values, base64]: Column, indexes: Record<'equal' | 'distinct', Uint32Array>) {
    // The undefined keeps numbers boxed, so that all readers are alike to the compiler.
    this.values = [undefined, ...values].slice(1) as Value[];
    if (base64 === undefined) this.indexes = values.length > 1 ? indexes.distinct : indexes.equal;
    else {
      const { buffer } = new Uint8Array(Buffer.from(base64, 'base64'));
      this.indexes = new Uint32Array(new (chooseArray(values) as typeof Uint32Array)(buffer));
    }
  }

  at(row: number): Value {
    return this.values[this.indexes[row] as number] as Value;
  }
}

type Readers = { [Name in keyof Fields]-?: Reader<Exclude<Fields[Name], undefined>> };
/** So that the type checker asks for each field that a row gains. */
type WholeRow = Required<Omit<StoredRow, 'review' | 'credit' | 'warnings'>> & Pick<StoredRow, 'warnings'>;

export function unpackRows(text: string): StoredRow[] {
  const { count, columns } = JSON.parse(text) as Packed;
  const equal = new Uint32Array(count);
  const indexes = { equal, distinct: equal.map((_, row) => row) };
  const read = Object.fromEntries(
    Object.entries(columns).map(([name, column]) => [name, new Reader(column, indexes)]),
  ) as Omit<Readers, 'warnings'> & Partial<Readers>;
  // Setting fields by their names, in a loop, takes ten times as long as one literal.
  return Array.from({ length: count }, (_, row): WholeRow => ({
    id: read.idHead.at(row) + read.idTail.at(row),
    attemptId: read.attemptId.at(row),
    model: read.model.at(row),
    agent: read.agent.at(row),
    variant: read.variant.at(row),
    task: read.task.at(row),
    repetition: read.repetition.at(row),
    plannedNode: read.plannedNode.at(row),
    node: read.node.at(row),
    hardware: read.hardware.at(row),
    status: read.status.at(row),
    ending: read.ending.at(row),
    grade: read.grade.at(row),
    checks: read.checks.at(row),
    tests: read.tests.at(row),
    testCredit: read.testCredit.at(row),
    traits: read.traits.at(row),
    findings: read.findings.at(row),
    falseCompletion: read.falseCompletion.at(row),
    scripted: read.scripted.at(row),
    sharedEngine: read.sharedEngine.at(row),
    rerun: read.rerun.at(row),
    reusedFrom: read.reusedFrom.at(row),
    stopped: read.stopped.at(row),
    retried: read.retried.at(row),
    wallMs: read.wallMs.at(row),
    promptTokens: read.promptTokens.at(row),
    completionTokens: read.completionTokens.at(row),
    energyJoules: read.energyJoules.at(row),
    energyScope: read.energyScope.at(row),
    warnings: read.warnings?.at(row) ?? undefined,
  }));
}
