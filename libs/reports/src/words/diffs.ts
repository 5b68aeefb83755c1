const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  /** In the new file, or for a removed line in the old one. */
  number: number | null;
}

export interface FileDiff {
  path: string;
  lines: DiffLine[];
}

/** Git quotes an unusual path, with each byte past ASCII in octal. */
export function readDiffPath(written: string): string {
  if (!written.startsWith('"')) return written.replace(/\t$/, '').slice('a/'.length);
  const bytes = written
    .slice('"a/'.length, written.lastIndexOf('"'))
    .replace(/\\([0-7]{3}|.)/g, (_, escaped: string) =>
      escaped.length === 3 ? String.fromCharCode(parseInt(escaped, 8)) : (ESCAPES[escaped] ?? escaped),
    );
  return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

function noteOf(text: string): DiffLine {
  return { kind: 'note', text, number: null };
}

function readFileDiff(text: string): FileDiff {
  const [heading = '', ...rest] = text.replace(/\n$/, '').split('\n');
  // The farm's diffs have no renames, so a heading names one path twice.
  const paths = heading.slice('diff --git '.length);
  const path = readDiffPath(paths.slice(0, (paths.length - 1) / 2));
  const firstHunk = rest.findIndex((line) => HUNK.test(line));
  const about = (firstHunk === -1 ? rest : rest.slice(0, firstHunk)).flatMap((line) => {
    if (/^(GIT binary|Binary files)/.test(line)) return noteOf('binary file');
    return /^(new|old|deleted) (file )?mode /.test(line) ? noteOf(line.replace(/ mode 100644$/, '')) : [];
  });
  const next = { before: 0, after: 0 };
  const lines = (firstHunk === -1 ? [] : rest.slice(firstHunk)).map((line): DiffLine => {
    const [, before, after] = HUNK.exec(line) ?? [];
    if (before) Object.assign(next, { before: Number(before), after: Number(after) });
    const kind = KINDS[line.charAt(0)];
    if (!kind) return noteOf(line);
    const number = kind === 'removed' ? next.before : next.after;
    if (kind !== 'added') next.before++;
    if (kind !== 'removed') next.after++;
    return { kind, text: line, number };
  });
  return { path, lines: [...about, ...lines] };
}

/** A note is the farm's own line, which says that the diff is not whole. */
export function readDiff(diff: string): { files: FileDiff[]; notes: string[] } {
  const lines = diff.split('\n');
  const isNote = (line: string): boolean => line.startsWith('[trialfarm: ');
  const parts = lines
    .filter((line) => !isNote(line))
    .join('\n')
    .split(/(?<=\n)(?=diff --git )/);
  return {
    files: parts.filter((part) => part.startsWith('diff --git ')).map(readFileDiff),
    notes: lines.filter(isNote),
  };
}
