import { closest } from 'fastest-levenshtein';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { InputError, type Problem } from './problems.js';

export const MAX_YAML_BYTES = 1024 ** 2;

export function nearest(word: string, valid: readonly string[]): string {
  const byLowerCase = new Map(valid.map((candidate) => [candidate.toLowerCase(), candidate]));
  return byLowerCase.get(closest(word.slice(0, 100).toLowerCase(), [...byLowerCase.keys()])) ?? '';
}

/** An object that refuses unknown keys. Its message has one line for each, in the order of `keys`. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const valid = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown key; the nearest valid key is "${nearest(key, valid)}"`).join('\n')
        : undefined,
  });
}

function pathText(path: readonly PropertyKey[]): string {
  return path
    .map((part, index) => (typeof part === 'number' ? `[${part}]` : `${index ? '.' : ''}${String(part)}`))
    .join('');
}

function problemsOf(file: string, issue: z.core.$ZodIssue): Problem[] {
  const path = pathText(issue.path);
  if (issue.code === 'unrecognized_keys') {
    const causes = issue.message.split('\n');
    return issue.keys.map((key, index) => ({
      file,
      path: pathText([...issue.path, key]),
      cause: causes[index] ?? 'unknown key',
    }));
  }
  // Where only one form of a union has the value's type, that is the one that was meant.
  const meant =
    issue.code === 'invalid_union' && issue.message === 'Invalid input'
      ? issue.errors.filter(([first]) => first?.code !== 'invalid_type' || first.path.length > 0)
      : [];
  if (meant.length === 1)
    return meant
      .flat()
      .flatMap((inner) => problemsOf(file, { ...inner, path: [...issue.path, ...inner.path] }));
  if (issue.code === 'invalid_key')
    return issue.issues.map(({ message }) => ({ file, path, cause: message }));
  if (issue.input === undefined && issue.code !== 'custom') return [{ file, path, cause: 'is required' }];
  return [{ file, path, cause: issue.message.replace(/^Invalid (input|option): /, '') }];
}

/** Checks a value against a schema, and throws an InputError with every problem. */
export function parseValue<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  file: string,
): z.output<Schema> {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw new InputError(result.error.issues.flatMap((issue) => problemsOf(file, issue)));
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw InputError.of(file, 'is not UTF-8 text; save it as UTF-8');
  }
}

/** What an editor or a copy from a web page leaves in a file, and the parser's own messages do not name. */
const TYPING_FAULTS: [RegExp, string][] = [
  [/^```/, 'a Markdown code fence is no part of YAML; remove it'],
  [/^ *\t/, 'is indented with a tab; use spaces'],
  [/^[ -]*(?:[\w-]+:?)?\u00a0/, 'has a no-break space; use an ordinary one'],
];

function typingFaults(text: string, file: string): Problem[] {
  const lines = text.split(/\r?\n/);
  return TYPING_FAULTS.flatMap(([pattern, cause]) => {
    const index = lines.findIndex((line) => pattern.test(line));
    return index === -1 ? [] : { file, path: `line ${index + 1}`, cause };
  });
}

/** Reads YAML, and so JSON too. */
export function parseYaml(given: string, file: string): unknown {
  // YAML ends a line at a lone carriage return too, which this parser does not.
  const text = given.replace(/\r(?!\n)/g, '\n');
  const document = parseDocument(text, { merge: true });
  if (document.errors.length > 0) {
    const errors = document.errors.map((error) => ({
      file,
      path: error.linePos ? `line ${error.linePos[0].line}` : '',
      cause: error.message.replace(/ at line \d+[^]*/, ''),
    }));
    throw new InputError([...typingFaults(text, file), ...errors]);
  }
  if (document.contents === null) throw InputError.of(file, 'is empty');
  try {
    // JSON's round trip refuses an alias that contains itself.
    return JSON.parse(JSON.stringify(document.toJS()));
  } catch (error) {
    throw InputError.of(file, `has a bad alias: ${(error as Error).message.split('\n')[0]}`);
  }
}
