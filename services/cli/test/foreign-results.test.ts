import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readResults } from '#libs/import';
import { folderWith } from '../../../test/support/files.js';
import { readForeignResults } from '../src/foreign-results.js';

test('a Terminal-Bench run is read by its folder or its file', async () => {
  const times = {
    agent_started_at: '2025-05-01T10:00:00+00:00',
    agent_ended_at: '2025-05-01T10:01:30+00:00',
  };
  const results = [
    { task_id: 'a', is_resolved: true, ...times },
    { task_id: 'a', is_resolved: null, failure_mode: 'agent_timeout' },
    { task_id: 'b', is_resolved: null, failure_mode: 'agent_installation_failed' },
  ];
  const folder = folderWith({
    'results.json': JSON.stringify({ results }),
    'run_metadata.json': JSON.stringify({ agent_name: 'terminus', model_name: 'ollama/qwen' }),
  });
  const read = await readForeignResults(folder);
  expect(await readForeignResults(join(folder, 'results.json'))).toEqual(read);
  expect(readResults(read.content, 'run', {})).toMatchObject([
    { task: 'a', repetition: 1, accepted: true, wallMs: 90_000, agent: 'terminus', model: 'ollama/qwen' },
    { task: 'a', repetition: 2, accepted: false },
    { task: 'b', repetition: 1, accepted: null },
  ]);
  await expect(readForeignResults(folderWith())).rejects.toThrow("neither Harbor's trials nor");
});
