export { ModelLoadError } from './engine-keeper.js';
export * from './runner.js';
export * from './state-folder.js';
