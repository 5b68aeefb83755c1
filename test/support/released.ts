import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import proto from '@temporalio/proto';

const { History } = proto.temporal.api.history.v1;
const FOLDER = join(import.meta.dirname, '../released');

export const WORKFLOW_TYPES = ['experiment', 'lane', 'trial', 'salvage', 'regrade', 'review'];

export const RESULTS = `state specHash revision decisions { name outcome }
  matrix(rows: ["task"], columns: ["agent"]) { cells { row column rate counts { accepted rejected invalid errored } review { meanOverall } } }
  trials { nodes { id status attempts { ending grade turns findings { code } artifacts { name sha256 } } } }`;

export const RELEASES = readdirSync(FOLDER)
  .filter((name) => /^\d/.test(name))
  .map((version) => ({ version, folder: join(FOLDER, version) }));

export const encodeHistory = (history) => Buffer.from(History.encode(history).finish()).toString('base64');
export const decodeHistory = (text) => History.decode(Buffer.from(text, 'base64'));
