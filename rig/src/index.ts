// Real farms, nodes and peers on this machine, for the tests and the benchmark.

export * from './browser.js';
export * from './farm.js';
export * from './files.js';
export * from './first-release.js';
export * from './node-process.js';
export * from './podman.js';
export * from './python.js';
export * from './random-gguf.js';
export * from './until.js';
