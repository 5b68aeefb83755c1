import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readSpecFile, readTextFile } from '#libs/host/user-files';
import { buildImportedSpec, importSpecSchema, MAX_IMPORT_BYTES, readResults } from '#libs/reports/import';
import { plural } from '#libs/reports/words';
import { InputError } from '#libs/core/spec';
import { listFolder, userPath, withTemporaryFolder } from '#libs/host/system';
import { BadTreeError, unpackTree } from '#libs/host/tree';
import { connect } from '../connect.js';
import { readForeignResults } from '../foreign-results.js';
import type { Output } from '../definitions/command.js';
import { note, printResult } from '../terminal.js';

const ARCHIVE_LIMITS = { maxFiles: 2_000_000, maxBytes: 50 * 1024 ** 3 };

export interface ImportOptions extends Output {
  map?: string[];
  spec?: string;
}

function parseMap(pairs: string[]): Record<string, string> {
  const map = new Map<string, string>();
  for (const pair of pairs) {
    const [, field = '', column] = /^\s*([^=]+?)\s*=(.+)$/s.exec(pair) ?? [];
    if (!column) throw InputError.of(`--map ${pair}`, 'expected FIELD=COLUMN, such as accepted=passed');
    if (map.has(field)) throw InputError.of(`--map ${pair}`, `${field} is mapped twice`);
    map.set(field, column);
  }
  return Object.fromEntries(map);
}

/** The rows of a file, of a bundle, or of another harness's folder, which may be packed. */
async function readSource(file: string): Promise<{ name: string; content: string }> {
  const name = basename(userPath(file));
  if (/\.(tar\.gz|tgz)$/i.test(file) && existsSync(userPath(file))) {
    return withTemporaryFolder(async (folder) => {
      await unpackTree(userPath(file), folder, ARCHIVE_LIMITS).catch((error: unknown) => {
        throw error instanceof BadTreeError ? InputError.of(file, error.message) : error;
      });
      const [inner = '', ...others] = await listFolder(folder);
      return { ...(await readSource(others.length === 0 ? join(folder, inner) : folder)), name };
    });
  }
  const isBundle = ['results.csv', 'manifest.json'].every((part) => existsSync(join(userPath(file), part)));
  const foreign = isBundle ? null : await readForeignResults(file);
  const path = isBundle ? join(file, 'results.csv') : file;
  return foreign ?? { name, content: await readTextFile(userPath(path), path, MAX_IMPORT_BYTES) };
}

export async function importResults(file: string, options: ImportOptions): Promise<void> {
  const map = parseMap(options.map ?? []);
  const { name, content } = await readSource(file);
  const spec =
    options.spec === undefined
      ? {}
      : await readSpecFile(userPath(options.spec), options.spec, importSpecSchema);
  const rows = readResults(content, file, map);
  const { tasks, models, agents } = buildImportedSpec(rows, file, spec);
  const { graphql } = await connect();
  const __args = { file: name, content, map, spec };
  const { id } = (await graphql.mutation({ importResults: { __args, id: true } })).importResults;
  const errored = rows.filter(({ accepted, unscoredAs }) => accepted === null && unscoredAs === null).length;
  note(
    `Imported ${plural(rows.length, 'trial')}, ${errored} of them errored. Tasks: ${tasks.length}, models: ${Object.keys(models).length}, agents: ${Object.keys(agents).length}.`,
  );
  const warnings = rows.flatMap(({ details }) => details?.warnings ?? []);
  for (const warning of new Set(warnings.map(({ code, message }) => `${code}: ${message}`))) note(warning);
  printResult(options, { id }, id);
}
