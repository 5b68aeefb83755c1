import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AgentUnavailableError, installAgent } from '#libs/agents';
import { quietly } from '#rig';
import { folderWith } from '../../../test/support/files.js';

test('term-llm comes from its release, if that has the published checksum', async () => {
  const archive = execFileSync('tar', ['-cz', '-C', folderWith({ 'term-llm': 'program' }), 'term-llm']);
  const files = {
    '/v1.0.0/checksums.txt': createHash('sha256').update(archive).digest('hex'),
    '/v1.0.0/term-llm_1.0.0_linux_amd64.tar.gz': archive,
    '/v2.0.0/checksums.txt': '0'.repeat(64),
    '/v2.0.0/term-llm_2.0.0_linux_amd64.tar.gz': archive,
  };
  const server = createServer(({ url }, response) => {
    const content = files[url.replace('arm64', 'amd64')];
    response.writeHead(content ? 200 : 404).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('TRIALFARM_TERM_LLM_URL', `http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => (server.close(), vi.unstubAllEnvs()));
  const install = (version) =>
    installAgent({ kind: 'term-llm', version }, { cache: folderWith(), progress: quietly });

  const { readOnly } = await install('1.0.0');
  expect(readFileSync(join(readOnly['/opt/agent'], 'term-llm'), 'utf8')).toBe('program');
  await expect(install('2.0.0')).rejects.toThrow('not the published one');
  await expect(install('3.0.0')).rejects.toThrow(AgentUnavailableError);
});
