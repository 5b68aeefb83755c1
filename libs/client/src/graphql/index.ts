// It runs in a browser too, and imports nothing else of Trialfarm, so its types stand alone.

export {
  type Client,
  type ClientOptions,
  createClient,
  type Operation,
  postOperation,
  SIGN_IN_KEY,
} from './client.js';
export { type Problem, TrialfarmError } from './error.js';
export { fields } from './fields.js';
export type { FieldsSelection } from './generated/runtime/index.js';
export type * from './generated/schema.js';
