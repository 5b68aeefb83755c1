import { appendFileSync, readFileSync } from 'node:fs';

const USAGE = 'usage: cli.js add FILE TEXT | list FILE';

function readNotes(file) {
  return readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => line.trim() !== '');
}

const [subcommand, file, ...words] = process.argv.slice(2);

if (subcommand === 'add') {
  appendFileSync(file, `${words.join(' ')}\n`);
} else if (subcommand === 'list') {
  readNotes(file).forEach((note, index) => console.log(`${index + 1}. ${note}`));
} else {
  console.error(USAGE);
  process.exitCode = 2;
}
