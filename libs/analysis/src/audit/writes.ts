import { listToolUses, textOf, type Turn } from '#libs/analysis/wire';
import type { FileWrite } from '#libs/core/protocol';
import { type Action, listActions } from './actions.js';
import { type Invocation, listInvocations } from './shell.js';

const EDITING_TOOL = /write|edit|patch|replace|insert|create/i;
/** In a patch of git's or of Codex's, which may still be inside JSON. */
const PATCHED_FILE = /(?:\*\*\* (?:Add File|Update File|Move to): |\+\+\+ (?:b\/)?)([^\\\n\t]+)/g;
/** Aider puts a file's name on the line before its fence. */
const FILE_BEFORE_FENCE = /^[ *`]*([^\s*`]+\.\w+)[ *`]*\n`{3}/gm;
const MAX_PATH_CHARS = 300;
const MAX_WRITES = 2000;

export function isInPlace({ program, words }: Invocation): boolean {
  return /^(sed|perl)$/.test(program) && words.some((word) => /^(-\w*i|--in-place)/.test(word));
}

/** The text in which an action names the files that it writes. */
export function writtenBy({ command, call, input }: Action): string[] {
  if (command === null) {
    if (!EDITING_TOOL.test(call.name) || /todo/i.test(call.name) || input.command === 'view') return [];
    const paths = Object.entries(input).filter(([key]) => /path|file(name)?$/i.test(key));
    return paths.length > 0 ? paths.map(([, path]) => textOf(path)) : [call.arguments];
  }
  const invocations = listInvocations(command);
  if (invocations.some(({ program }) => program.endsWith('patch'))) return [command];
  return invocations.flatMap((one) => (isInPlace(one) || one.program === 'tee' ? one.words : one.outputs));
}

function listPaths(text: string): string[] {
  const patched = [...text.matchAll(PATCHED_FILE)].map(([, path = '']) => path);
  return patched.length > 0 ? patched : [text];
}

/** For each path that the model had written, the last turn that did so. In the order of the turns. */
export function listFileWrites(turns: Turn[]): FileWrite[] {
  const actions = listActions({ turns, uses: listToolUses(turns) });
  const written =
    actions.length > 0
      ? actions.flatMap((action) =>
          writtenBy(action)
            .flatMap(listPaths)
            .map((path) => ({ turn: action.exchange, path })),
        )
      : turns.flatMap(({ number, reply }) =>
          [...reply.text.matchAll(FILE_BEFORE_FENCE)].map(([, path = '']) => ({ turn: number, path })),
        );
  const last = new Map(written.map(({ turn, path }) => [path.replace(/^\.\//, ''), turn]));
  return [...last]
    .flatMap(([path, turn]) =>
      /^[^-\n][^\n]*$/.test(path) && path.length <= MAX_PATH_CHARS ? { turn, path } : [],
    )
    .sort((a, b) => a.turn - b.turn)
    .slice(-MAX_WRITES);
}
