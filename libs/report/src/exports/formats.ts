export const EXPORT_ENDINGS = { csv: 'csv', jsonl: 'jsonl', markdown: 'md', bundle: 'tar.gz' } as const;
export type ExportFormat = keyof typeof EXPORT_ENDINGS;
