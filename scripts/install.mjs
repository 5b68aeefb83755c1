// `npm ci`, in half the time. The lock file names no registry, so npm would fetch every package's whole
// version history to learn its address. This gives npm a copy of the lock file with the addresses filled in
// for the user's registry. The checksums are still the lock file's.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';

const STAGE = '.install';

const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' })
  .trim()
  .replace(/\/$/, '');
const lock = JSON.parse(readFileSync('package-lock.json', 'utf8'));
for (const [path, entry] of Object.entries(lock.packages)) {
  const name = entry.name ?? path.split('node_modules/').at(-1);
  if (entry.integrity)
    entry.resolved = `${registry}/${name}/-/${name.split('/').at(-1)}-${entry.version}.tgz`;
}

rmSync(STAGE, { recursive: true, force: true });
mkdirSync(STAGE);
copyFileSync('package.json', `${STAGE}/package.json`);
writeFileSync(`${STAGE}/package-lock.json`, JSON.stringify(lock));
const flags = ['--ignore-scripts', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
try {
  execFileSync('npm', ['ci', '--prefix', STAGE, ...flags], { stdio: 'inherit' });
  rmSync('node_modules', { recursive: true, force: true });
  renameSync(`${STAGE}/node_modules`, 'node_modules');
} catch {
  // npm has said why.
  process.exitCode = 1;
}
rmSync(STAGE, { recursive: true, force: true });
