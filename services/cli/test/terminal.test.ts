import { expect, test } from 'vitest';
import { plain } from '../src/terminal.js';

test('text from agents and engines cannot steer the terminal', () => {
  expect(plain('\x1b[2Ja\x1b]0;title\x07b\rc\x9b\n\té')).toBe('ab\ufffdc\ufffd\n\té');
});
