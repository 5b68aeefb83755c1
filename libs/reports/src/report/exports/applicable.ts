import { capabilitiesOf, type FrozenSpec, listArms } from '#libs/core/spec';
import { EXPORT_ENDINGS, type ExportFormat } from '#libs/reports/words';
import { MAX_REPORTED_ARMS } from '../report.js';

export interface Exported {
  spec: FrozenSpec;
  importedFrom: string | null;
  readOnly: boolean;
}

/** Those that are worth offering to this reader. */
export function listExportFormats({ spec, importedFrom, readOnly }: Exported): ExportFormat[] {
  // An import's spec names combinations that no row has, so only its export can tell.
  const fitsReport = importedFrom !== null || listArms(spec).length <= MAX_REPORTED_ARMS;
  const applies: Partial<Record<ExportFormat, boolean>> = {
    markdown: fitsReport,
    bundle: fitsReport,
    'swe-bench': !readOnly && spec.tasks.some((task) => capabilitiesOf(task).gradedBy === 'evaluator'),
  };
  return (Object.keys(EXPORT_ENDINGS) as ExportFormat[]).filter((format) => applies[format] ?? true);
}
