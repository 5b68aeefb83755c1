import { createWriteStream } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ApiError, type UserClient } from '#libs/client/http';
import { EXPORT_ENDINGS, type ExportFormat } from '#libs/reports/words';
import { InputError } from '#libs/core/spec';
import { errorCode, listFolder, messageOf, userPath } from '#libs/host/system';
import { unpackTree } from '#libs/host/tree';
import { connect, queryExperiment } from '../connect.js';
import type { RevisionOptions } from '../definitions/results.js';
import { resolveExperiment } from '../ids.js';
import { printResult, progress } from '../terminal.js';
import { listProblems } from './verify.js';

export interface SaveOptions extends RevisionOptions {
  out?: string;
  rows?: string[];
  columns?: string[];
}

/** A file that exists is replaced only by a whole one. */
export async function saveAs(file: string, content: AsyncIterable<Buffer>): Promise<void> {
  const target = await stat(file).catch(() => null);
  if (target && !target.isFile()) return pipeline(content, createWriteStream(file));
  const draft = `${file}.${process.pid}.part`;
  try {
    await pipeline(content, createWriteStream(draft));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** The folder appears only once it is whole. */
async function unpackAs(folder: string, content: AsyncIterable<Buffer>): Promise<void> {
  const draft = `${folder}.${process.pid}.part`;
  try {
    await saveAs(`${draft}.tar.gz`, content);
    await unpackTree(`${draft}.tar.gz`, draft, { maxFiles: Infinity, maxBytes: Infinity });
    const [inner] = await listFolder(draft);
    await rename(join(draft, inner ?? ''), folder);
  } finally {
    await Promise.all([draft, `${draft}.tar.gz`].map((path) => rm(path, { force: true, recursive: true })));
  }
}

/** With no file, it goes to standard output. */
async function download(
  client: UserClient,
  id: string,
  route: string,
  file: string | null,
  options: SaveOptions & { transcripts?: boolean },
  keep: typeof saveAs = saveAs,
): Promise<void> {
  const { revision } = await queryExperiment(client, id, { revision: true });
  const query = new URLSearchParams({
    revision: String(options.revision ?? revision),
    transcripts: String(options.transcripts ?? true),
  });
  for (const side of ['rows', 'columns'] as const)
    for (const factor of options[side] ?? []) query.append(side, factor);
  const path = `/reports/${encodeURIComponent(id)}${route}?${query.toString()}`;
  const fetchWith = (take: (content: AsyncIterable<Buffer>) => Promise<void>): Promise<void> =>
    client.download(path, take).catch(async (error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      // The farm knows the factors, and a wrong one is bad input like any other.
      if ((options.rows ?? options.columns) && error.status === 400) throw InputError.of('', error.message);
      // An archive breaks off at a damaged artifact, with no way to say which.
      if (error.status !== null || !route.endsWith('.tar.gz')) throw error;
      const problems = await progress('Looking for damaged artifacts', () =>
        listProblems(client, id, options.revision ?? revision).catch(() => []),
      );
      throw new Error([error.message, ...problems].join('\n'));
    });
  if (file === null) return fetchWith((content) => pipeline(content, process.stdout));
  const save = (content: AsyncIterable<Buffer>): Promise<void> =>
    keep(userPath(file), content).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).syscall === 'open')
        throw InputError.of(file, `cannot be written (${errorCode(error)})`);
      throw new ApiError(`The download broke off (${messageOf(error)}).`, null);
    });
  await progress(`Writing ${file}`, () => fetchWith(save));
  printResult(options, { id, file: userPath(file) }, userPath(file));
}

export async function report(text: string, options: SaveOptions & { transcripts: boolean }): Promise<void> {
  const client = await connect();
  const id = await resolveExperiment(client, text);
  return download(
    client,
    id,
    '',
    options.out === '-' && !options.json ? null : (options.out ?? `${id}.html`),
    options,
  );
}

function formatOf(given: string | undefined, out: string | undefined, offered: string[]): ExportFormat {
  const text = (given ?? out ?? 'csv').toLowerCase();
  const found = Object.entries(EXPORT_ENDINGS).find(
    ([format, ending]) => [format, ending].includes(text) || text.endsWith(`.${ending}`),
  );
  if (found) return found[0] as ExportFormat;
  throw InputError.of('--format', `expected one of ${offered.join(', ')}`);
}

export async function exportResults(text: string, options: SaveOptions & { format?: string }): Promise<void> {
  const out = options.out === '-' ? undefined : options.out;
  const client = await connect();
  const id = await resolveExperiment(client, text);
  const { exportFormats } = await queryExperiment(client, id, { exportFormats: true });
  const format = formatOf(options.format, out, exportFormats);
  const ending = EXPORT_ENDINGS[format];
  if ((format === 'harbor' || format === 'swe-bench') && !out?.endsWith('.tar.gz')) {
    const folder = (out ?? `${id}-${format}`).replace(/(?<=.)\/+$/, '');
    if ((await listFolder(userPath(folder)).catch(() => ['a file'])).length > 0)
      throw InputError.of(folder, 'is not an empty folder');
    return download(client, id, `/results.${ending}`, folder, options, unpackAs);
  }
  return download(
    client,
    id,
    `/results.${ending}`,
    out ?? (format === 'bundle' || options.json ? `${id}.${ending}` : null),
    options,
  );
}
