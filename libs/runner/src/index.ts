export { ModelLoadError } from './engine-keeper.js';
export { endEnginesOf } from './load.js';
export * from './runner.js';
export * from './state-folder.js';
