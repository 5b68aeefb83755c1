// What the package exports. It imports nothing else of Trialfarm, so its types stand alone.

export { type Client, type ClientOptions, createClient } from './client.js';
export { type Problem, TrialfarmError } from './error.js';
export type * from './generated/schema.js';
