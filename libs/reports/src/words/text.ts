import { abbreviate } from '#libs/core/spec';
import { count } from './numbers.js';

const MAX_VALUE_CHARS = 60;

export function codeOf(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Control characters, and those that turn the direction of writing, are spelt out. */
export function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, codeOf);
}

/** A label's value on one line. Values that differ still do. */
export function levelText(value: string, most: number = MAX_VALUE_CHARS): string {
  return value === ''
    ? '""'
    : abbreviate(
        value.replace(/[\n\t]/g, (blank) => (blank === '\n' ? '\\n' : '\\t')),
        most,
      );
}

/** Keeps both ends, since a command's verdict is at its end. */
export function shortened(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars / 2)}\n[… ${count(text.length - maxChars)} characters left out …]\n${text.slice(-maxChars / 2)}`;
}
