import { expect, test } from 'vitest';
import { listFileWrites } from '#libs/analysis/audit';
import { messageOf } from '#libs/analysis/wire';

const turnsOf = (replies) =>
  replies.map((reply, index) => ({
    number: index + 1,
    tools: [],
    messages: [],
    reply: messageOf('assistant', reply),
  }));
const call = (name, input) => ({ calls: [{ id: name, name, arguments: JSON.stringify(input) }] });

test('each file has the last turn that wrote it, by a tool, a patch or the shell', () => {
  const patch = "*** Begin Patch\n*** Update File: src/b.js\n+import './other.js';\n*** End Patch";
  const writes = listFileWrites(
    turnsOf([
      call('write', { filePath: 'a.js', content: 'read.js' }),
      call('read', { filePath: 'read.js' }),
      call('apply_patch', { input: patch }),
      call('bash', { command: "cat >./a.js <<'E'\necho >inner.js\nE\ncat read.js" }),
    ]),
  );
  expect(writes).toEqual([
    { turn: 3, path: 'src/b.js' },
    { turn: 4, path: 'a.js' },
  ]);
});

test('an agent without tools names a file before its fence', () => {
  expect(listFileWrites(turnsOf([{ text: 'Here it is.\n\nsrc/a.py\n```\nA = 1\n```' }]))).toEqual([
    { turn: 1, path: 'src/a.py' },
  ]);
});
