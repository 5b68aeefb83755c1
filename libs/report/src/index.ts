export * from './exports/formats.js';
export { markdownOf } from './exports/markdown.js';
export { csvOf, jsonLinesOf } from './exports/records.js';
export { renderList } from './list.js';
export { CONTENT_POLICY } from './page.js';
export * from './report.js';
export type { Study } from './study.js';
export type { Evidence } from './trial/trial.js';
export { duration, fraction, marksOf, plural, unscored } from './words.js';
