import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const answer = readFileSync('answer.txt', 'utf8');
assert.match(answer, /^[0-9]+$/m, 'it is in digits');
assert.equal(answer.split('\n').length, 2, 'it has one line');
assert.equal(Number(answer), 6 * 7, 'it is six times seven');
