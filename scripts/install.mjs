// `npm ci`, in half the time. The lock file names no registry, so npm would fetch every package's whole
// version history to learn its address. This gives npm a copy of the lock file with the addresses filled in
// for the user's registry. The checksums are still the lock file's.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';

// Under `npm pack --dry-run` or `npm install --global`, this inherits those flags.
const FLAGS = [
  '--ignore-scripts',
  '--include=dev',
  '--no-global',
  '--no-dry-run',
  '--no-json',
  '--no-audit',
  '--no-fund',
];

const registry = execFileSync('npm', ['config', 'get', 'registry', '--no-json'], { encoding: 'utf8' })
  .trim()
  .replace(/\/$/, '');

/** @param {string} folder @returns {Promise<void>} */
async function install(folder) {
  const lock = JSON.parse(readFileSync(`${folder}/package-lock.json`, 'utf8'));
  for (const [path, entry] of Object.entries(lock.packages)) {
    const name = entry.name ?? path.split('node_modules/').at(-1);
    if (entry.integrity)
      entry.resolved = `${registry}/${name}/-/${name.split('/').at(-1)}-${entry.version}.tgz`;
  }

  const stage = `${folder}/.install`;
  rmSync(stage, { recursive: true, force: true });
  mkdirSync(stage);
  copyFileSync(`${folder}/package.json`, `${stage}/package.json`);
  writeFileSync(`${stage}/package-lock.json`, JSON.stringify(lock));
  const [code] = await once(
    spawn('npm', ['ci', '--prefix', stage, ...FLAGS, '--loglevel=error'], { stdio: 'inherit' }),
    'exit',
  );
  if (code === 0) {
    rmSync(`${folder}/node_modules`, { recursive: true, force: true });
    renameSync(`${stage}/node_modules`, `${folder}/node_modules`);
  }
  // npm has said why.
  else process.exitCode = 1;
  rmSync(stage, { recursive: true, force: true });
}

await Promise.all(['.', 'prisma'].map(install));
