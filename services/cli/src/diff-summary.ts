import { text } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';
import type { UserClient } from '#libs/client/http';
import { ARTIFACT, changesSchema } from '#libs/core/protocol';
import { readDiffPath } from '#libs/reports/words';
import { readArtifact, type Stored } from './artifacts.js';

const MAX_LINE_CHARS = 20_000;

type Chunks = AsyncIterable<Buffer> | Buffer[];

interface LineCounts {
  added: number;
  removed: number;
}

export interface ChangedFile {
  path: string;
  change: 'added' | 'modified' | 'deleted' | 'left out';
  /** Null for a file that is binary, or that the diff leaves out. */
  lines: LineCounts | null;
}

/** A carriage return ends no line of a diff. Each line is cut to what a heading can take. */
async function* splitLines(content: Chunks): AsyncIterable<string> {
  const decoder = new StringDecoder();
  let rest = '';
  for await (const chunk of content) {
    const lines = (rest + decoder.write(chunk)).split('\n');
    rest = (lines.pop() ?? '').slice(0, MAX_LINE_CHARS);
    yield* lines;
  }
}

/** By path. Within a hunk, a line that begins with `+++` is content. */
export async function countChangedLines(diff: Chunks): Promise<Map<string, LineCounts>> {
  const byPath = new Map<string, LineCounts>();
  let counts = { added: 0, removed: 0 };
  let isInHunk = false;
  for await (const line of splitLines(diff)) {
    if (line.startsWith('diff --git ')) [counts, isInHunk] = [{ added: 0, removed: 0 }, false];
    else if (line.startsWith('@@')) isInHunk = true;
    else if (!isInHunk && /^(---|\+\+\+) "?[ab]\//.test(line))
      byPath.set(readDiffPath(line.slice(4)), counts);
    else if (isInHunk && line.startsWith('+')) counts.added++;
    else if (isInHunk && line.startsWith('-')) counts.removed++;
  }
  return byPath;
}

/** Null if the attempt lists no record of its changes. */
export async function readChangedFiles(
  client: UserClient,
  artifacts: Stored[],
): Promise<ChangedFile[] | null> {
  const [list, diff] = [ARTIFACT.changes, ARTIFACT.diff].map((wanted) =>
    artifacts.find(({ name }) => name === wanted),
  );
  if (!list) return null;
  const read = { json: '', lines: new Map<string, LineCounts>() };
  await readArtifact(client, list, async (content) => void (read.json = await text(content)));
  if (diff)
    await readArtifact(client, diff, async (content) => {
      read.lines = await countChangedLines(content);
    });
  const changes = changesSchema.parse(JSON.parse(read.json));
  return [
    ...(['modified', 'added', 'deleted'] as const).flatMap((change) =>
      changes[change].map((path) => ({ path, change, lines: read.lines.get(path) ?? null })),
    ),
    ...changes.leftOut.map(({ path }) => ({ path, change: 'left out' as const, lines: null })),
  ];
}
