import { readFileSync } from 'node:fs';
import { parseTable } from './table.js';

for (const person of parseTable(readFileSync(process.argv[2], 'utf8'))) {
  console.log(`Hello, ${person.name} from ${person.city.toUpperCase()}`);
}
