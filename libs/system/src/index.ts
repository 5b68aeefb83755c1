export * from './exec.js';
export * from './files.js';
export * from './http.js';
export * from './lock.js';
export * from './places.js';
export * from './processes.js';
export * from './service.js';
export * from './unprivileged.js';
