import { type DiffLine, type FileDiff, plural, readDiff, shortened } from '#libs/reports/words';
import { Aside, type Content } from './basics.js';

/** In all files together. A browser grows slow past that. */
const MAX_LINES = 10_000;
const MAX_LINE_CHARS = 2000;

function Row({ line: { kind, text, number } }: { line: DiffLine }): Content {
  return (
    <span class={kind} data-line={number ?? ''}>
      {shortened(text, MAX_LINE_CHARS)}
    </span>
  );
}

function FileView({
  file: { path, lines },
  shown,
  note,
}: {
  file: FileDiff;
  shown: number;
  note: Content;
}): Content {
  const countOf = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <details class="file" open={shown > 0}>
      <summary>
        <code>{path}</code> <span class="good">+{countOf('added')}</span>{' '}
        <span class="bad">−{countOf('removed')}</span>
      </summary>
      {note}
      <pre class="diff">
        {lines.slice(0, shown).map((line) => (
          <Row line={line} />
        ))}
      </pre>
      {shown < lines.length && <Aside>{plural(lines.length - shown, 'more line')}: see diff.patch.</Aside>}
    </details>
  );
}

interface DiffProps {
  diff: string;
  maxChars?: number;
  /** What the page has to say of a file. */
  noteOn?: (path: string) => Content;
}

export function Diff({ diff, maxChars = Infinity, noteOn }: DiffProps): Content {
  const { files, notes } = readDiff(diff);
  const room = { lines: MAX_LINES, chars: maxChars };
  const views = files.map((file) => {
    const shown = file.lines.filter(
      ({ text }) => (room.chars -= Math.min(MAX_LINE_CHARS, text.length + 1)) >= 0 && room.lines-- > 0,
    );
    return <FileView file={file} shown={shown.length} note={noteOn?.(file.path)} />;
  });
  return [
    views,
    files.length + notes.length === 0 && <Aside>No change.</Aside>,
    notes.map((note) => <Aside>{note}</Aside>),
  ];
}
