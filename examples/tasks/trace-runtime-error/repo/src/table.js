/** One object for each record, keyed by the header's names. */
export function parseTable(text) {
  const [header, ...rows] = text.split('\n').map((line) => line.split(','));
  return rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));
}
