import {
  findCompactions,
  listShellCommands,
  listToolUses,
  mainThread,
  toReadableTurns,
  type Turn,
} from '#libs/analysis/wire';
import {
  Aside,
  Block,
  type Content,
  ContextChart,
  Diff,
  Folded,
  Part,
  Table,
  TurnView,
} from '#libs/reports/components';
import { plural, shortened } from '#libs/reports/words';

const COMMANDS = { shown: 300, chars: 400 };
const TEXT_CHARS = { least: 300, most: 6000 };
const MAX_TURNS = 500;
const LEAST_DIFF_CHARS = 4000;
const STDERR_CHARS = 2000;

/** What an attempt's artifacts say. */
export interface Evidence {
  turns: Turn[];
  diff: string;
  stderr: string;
}

function contextChart(turns: Turn[]): Content {
  const thread = mainThread(turns).filter(({ error }) => error === null);
  const inTokens = thread.every(({ usage }) => usage);
  const compacted = new Set(findCompactions(turns).map(([, after]) => after));
  const points = thread.map((turn) => ({
    number: turn.number,
    size: inTokens ? (turn.usage?.promptTokens ?? 0) : turn.requestBytes,
    compacted: compacted.has(turn),
  }));
  return points.length > 1 && <ContextChart points={points} unit={inTokens ? 'tokens' : 'bytes'} />;
}

/** `roomChars` is shared among its texts. */
function transcript(turns: Turn[], roomChars: number): Content {
  if (turns.length === 0) return <Aside>The agent made no request.</Aside>;
  const maxChars = Math.round(
    Math.min(TEXT_CHARS.most, Math.max(TEXT_CHARS.least, roomChars / (2 * turns.length))),
  );
  return [
    toReadableTurns(turns)
      .slice(0, MAX_TURNS)
      .map((turn) => <TurnView turn={turn} maxChars={maxChars} />),
    turns.length > MAX_TURNS && (
      <Aside>{plural(turns.length - MAX_TURNS, 'more turn')} are in wire.jsonl.</Aside>
    ),
  ];
}

export function EvidenceParts({
  evidence: { turns, diff, stderr },
  roomChars,
}: {
  evidence: Evidence;
  roomChars: number;
}): Content {
  const commands = listShellCommands(listToolUses(turns));
  const rows = commands
    .slice(0, COMMANDS.shown)
    .map(({ exchange, command, exitCode }) => [
      exchange,
      <code>{shortened(command, COMMANDS.chars)}</code>,
      exitCode ?? '–',
    ]);
  return [
    <Part title="Context over time">{contextChart(turns)}</Part>,
    <Part title={commands.length > rows.length ? `The first ${rows.length} commands` : 'Commands'}>
      {rows.length > 0 && <Table head={['Turn', 'Command', 'Exit code']} rows={rows} />}
    </Part>,
    <Part title="Diff">
      <Diff diff={diff} maxChars={Math.max(LEAST_DIFF_CHARS, roomChars / 3)} />
    </Part>,
    <Part title="Transcript">{transcript(turns, roomChars)}</Part>,
    stderr.trim() && (
      <Folded title="The agent's standard error">
        <Block>{shortened(stderr, STDERR_CHARS)}</Block>
      </Folded>
    ),
  ];
}
