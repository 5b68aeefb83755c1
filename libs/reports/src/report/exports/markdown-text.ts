import { visible } from '#libs/reports/words';

export function escaped(text: string | number): string {
  return visible(String(text))
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>|&~$#@]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, '\\$&');
}

export function tableOf(head: string[], rows: (string | number)[][]): string {
  const lines = [head.map(escaped), head.map(() => '---'), ...rows.map((row) => row.map(escaped))];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
