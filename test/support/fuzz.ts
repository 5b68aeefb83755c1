import fc from 'fast-check';

/** FUZZ_SEED and FUZZ_TIMES make a longer search than the usual, quick one. */
export function fuzzOptions(runs) {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: runs * Number(process.env.FUZZ_TIMES ?? 1) };
}

const ODD_TEXTS = [
  '\0',
  '\r',
  '\n',
  '"',
  '\\',
  '\ud800',
  '\u2028',
  '\x1b[31m',
  '-1',
  '1e999',
  '4294967296',
  '__proto__',
];

/** A sound text after a few edits: pieces are cut, repeated, moved, or replaced by words of its language. */
export function damagedTexts(texts, words) {
  const edit = fc.record({
    at: fc.nat(9999),
    length: fc.oneof(fc.nat(3), fc.nat(80)),
    put: fc.oneof(fc.constantFrom('', ...words, ...ODD_TEXTS), fc.nat(9999)),
  });
  const apply = (text, { at, length, put }) => {
    const start = at % (text.length + 1);
    const piece = typeof put === 'string' ? put : text.slice(put % (text.length + 1)).slice(0, 60);
    return text.slice(0, start) + piece + text.slice(start + length);
  };
  return fc
    .tuple(fc.constantFrom(...texts), fc.array(fc.noBias(edit), { minLength: 1, maxLength: 4 }))
    .map(([text, edits]) => edits.reduce(apply, text));
}

const ODD_VALUES = [
  ...[undefined, null, true, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, -1e308],
  ...['', ' ', 'constructor', '__proto__', 'a\0b', '\ud800', 'x'.repeat(300), '../..'],
  ...[[], [null], [[]], {}, { toString: 1, valueOf: 1 }],
];

function listPaths(value, path = []) {
  const parts = typeof value === 'object' && value ? Object.entries(value) : [];
  return parts.flatMap(([key, part]) => [[...path, key], ...listPaths(part, [...path, key])]);
}

/** A sound JSON value, with a few of its parts gone, or replaced by odd ones. */
export function damagedValues(value) {
  const edit = fc.tuple(fc.constantFrom(...listPaths(value)), fc.constantFrom(...ODD_VALUES));
  return fc.array(fc.noBias(edit), { minLength: 1, maxLength: 3 }).map((edits) => {
    const copy = structuredClone(value);
    for (const [path, odd] of edits) {
      const parent = path.slice(0, -1).reduce((part, key) => part?.[key], copy);
      if (typeof parent === 'object' && parent) parent[path.at(-1)] = structuredClone(odd);
    }
    return JSON.parse(JSON.stringify(copy));
  });
}
