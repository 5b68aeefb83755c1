export const EXPORT_ENDINGS = {
  csv: 'csv',
  jsonl: 'jsonl',
  markdown: 'md',
  harbor: 'harbor.tar.gz',
  'swe-bench': 'swe-bench.tar.gz',
  bundle: 'tar.gz',
} as const;
export type ExportFormat = keyof typeof EXPORT_ENDINGS;
