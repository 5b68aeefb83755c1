export * from './read-file.js';
export * from './task-folder.js';
