import { type Arm, labelsOf, type LabelledSpec, listLabels } from '#libs/core/spec';
import { levelText } from '#libs/reports/words';

/** In a table or an export. The arm's page, and an export's columns of JSON, have every label. */
const MAX_LABEL_COLUMNS = 50;

export function listLabelColumns(spec: LabelledSpec): string[] {
  return [...listLabels(spec).keys()].slice(0, MAX_LABEL_COLUMNS);
}

/** One for each column, and empty where the arm lacks the label. */
export function labelCells(spec: LabelledSpec, arm: Arm, columns: string[]): string[] {
  const labels = labelsOf(spec, arm);
  return columns.map((label) => (labels.has(label) ? levelText(labels.get(label) ?? '') : ''));
}
