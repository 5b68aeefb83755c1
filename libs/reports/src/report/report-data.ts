import { group } from 'd3-array';
import type { EngineUse, ExperimentState, Speed } from '#libs/core/protocol';
import { type Arm, ARM_FACTORS, armKey, listArms } from '#libs/core/spec';
import {
  buildMatrix,
  type Cell,
  type Results,
  type StatedBest,
  type StatedDecision,
  type TrialRow,
} from '#libs/analysis/stats';
import { createArmNamer } from '#libs/reports/words';
import type { Layout } from './layout.js';

/** One experiment in one revision: all that a report or an export is made of. */
export interface ReportData extends Results {
  id: string;
  name: string;
  state: ExperimentState;
  revision: number;
  /** The last that holds only what the spec asked for. */
  registeredRevision: number;
  specHash: string;
  createdAt: Date;
  importedFrom: string | null;
  decisions: StatedDecision[];
  best?: StatedBest | null;
  /** The factors of the matrix. Default: models by agents and variants. */
  layout?: Layout;
  /** What `trialfarm speed` measured of its models, as its nodes served them. */
  speeds?: Speed[];
  /** By node and model. */
  engineUse?: EngineUse[];
}

export interface ShownArm extends Arm {
  /** From 1. It marks the arm in charts and links. */
  number: number;
  name: string;
  /** Of its page in the report. */
  href: string;
  cell: Cell;
}

export function armsIn(data: ReportData): ShownArm[] {
  const nameOf = createArmNamer(listArms(data.spec));
  return buildMatrix(data, data.rows, { rows: [...ARM_FACTORS], columns: [] }).cells.map((cell, index) => {
    const { model, agent, variant } = cell.trials[0] as TrialRow;
    const number = index + 1;
    return {
      model,
      agent,
      variant,
      number,
      name: nameOf({ model, agent, variant }),
      href: `#arm-${number}`,
      cell,
    };
  });
}

/** The cells of one more factor, by level and then by arm. */
export function cellsBy(data: ReportData, factor: 'tag' | 'task'): Map<string, Map<string, Cell>> {
  const { cells } = buildMatrix(data, data.rows, { rows: [factor], columns: [...ARM_FACTORS] });
  const byArm = (own: Cell[]): Map<string, Cell> =>
    new Map(own.map((cell) => [armKey(cell.trials[0] as TrialRow), cell]));
  return new Map([...group(cells, ({ row }) => row[0] ?? '')].map(([level, own]) => [level, byArm(own)]));
}
