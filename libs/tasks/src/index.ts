export * from './key-lines.js';
export * from './read-file.js';
export * from './sealed.js';
export * from './task-folder.js';
