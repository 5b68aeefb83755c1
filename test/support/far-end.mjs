// Inside a network namespace: far-end.mjs FOLDER HOST COMMAND...
// Each socket in the folder appears as that port of the host, and the command runs.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import process from 'node:process';

const [folder, host, file, ...args] = process.argv.slice(2);
for (const port of readdirSync(folder)) {
  const server = createServer((near) => {
    const far = connect(join(folder, port));
    near.on('error', () => far.destroy()).pipe(far);
    far.on('error', () => near.destroy()).pipe(near);
  });
  await once(server.listen(Number(port), host), 'listening');
}
const [code] = await once(spawn(file, args, { stdio: 'inherit' }), 'exit');
process.exit(code ?? 1);
