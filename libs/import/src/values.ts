// Each reader takes a cell's text, and gives undefined if it cannot read it.

const MAX_NAME_CHARS = 150;
const EMPTY = /^(|null|none|nan|n\/?a)$/i;
// The last words of each are how spreadsheets save a truth value in German, French and Spanish.
const TRUE = /^(1([.,]0+)?|true|t|yes|y|pass(ed)?|accepted|wahr|vrai|verdadero)$/i;
const FALSE = /^(0([.,]0+)?|false|f|no|n|fail(ed)?|rejected|falsch|faux|falso)$/i;

export const NAME_RULE = `a name of 1 to ${MAX_NAME_CHARS} characters, with no control character`;

export function readName(text: string): string | undefined {
  // An export puts a quote before what a spreadsheet would take for a formula.
  const name = text.normalize().replace(/^'(?=[=+\-@])/, '');
  return name && name.length <= MAX_NAME_CHARS && !/[\p{Cc}\p{Cs}]/u.test(name) ? name : undefined;
}

export function readTruth(text: string): boolean | null | undefined {
  if (EMPTY.test(text)) return null;
  return TRUE.test(text) || (FALSE.test(text) ? false : undefined);
}

export function readRepetition(text: string): number | undefined {
  return /^\d{1,9}([.,]00?)?$/.test(text) ? parseInt(text) : undefined;
}

export type DecimalMark = '.' | ',';

const AMOUNT: Record<DecimalMark, RegExp> = {
  '.': /^\+?(\d+|[1-9]\d{0,2}([,'’\s]\d{3})+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?$/i,
  ',': /^\+?(\d+|[1-9]\d{0,2}([.'’\s]\d{3})+|(?=,\d))(,\d*)?(e[+-]?\d+)?$/i,
};

export function readAmount(text: string, mark: DecimalMark): number | null | undefined {
  if (EMPTY.test(text)) return null;
  if (text.length > 50 || !AMOUNT[mark].test(text)) return undefined;
  const amount = Number(text.replace(mark === '.' ? /[,'’\s]/g : /[.'’\s]/g, '').replace(',', '.'));
  return amount < 1e9 ? amount : undefined;
}

/** The mark under which more of a column can be read. Null where 1,234 could mean either. */
export function decimalMarkOf(texts: string[], separator: string | null): DecimalMark | null {
  const readable = (mark: DecimalMark): number =>
    texts.filter((text) => readAmount(text, mark) !== undefined).length;
  const lead = readable(',') - readable('.');
  if (lead !== 0) return lead > 0 ? ',' : '.';
  if (!texts.some((text) => text.includes(',') && readAmount(text, ',') && readAmount(text, '.'))) return '.';
  // Spreadsheets separate with semicolons where the comma is taken.
  return separator === ';' ? ',' : null;
}
