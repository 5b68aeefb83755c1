// Installs and builds whatever is out of date. It needs only Node.js, and writes only to standard error,
// so that a command's own output stays clean.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SOURCES = ['libs', 'activities', 'workflows', 'services', 'rig', 'bench'];
const SETTINGS = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'prisma/schema.prisma',
  'services/api/schema.graphql',
  'scripts/build.mjs',
  'scripts/bundle-service.mjs',
  'scripts/generate-client.mjs',
];

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string[]} files @returns {string} */
function fingerprint(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

/** @returns {string[]} */
function sourceFiles() {
  return SOURCES.flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => join(root, path)),
  )
    .filter(
      (path) =>
        /\.(tsx?|css|html|svg|mjs)$/.test(path) && !path.includes('/test/') && !path.includes('/generated/'),
    )
    .sort();
}

/**
 * Runs a script unless its stamp says that it has run on these same inputs.
 * @param {string} title @param {string} stamp @param {string[]} inputs @param {string} script
 * @returns {Promise<void>}
 */
async function step(title, stamp, inputs, script) {
  const current = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === current) return;
  console.error(`${title} ...`);
  const started = Date.now();
  const timer = setInterval(
    () => console.error(`  still at it, ${Math.round((Date.now() - started) / 1000)} s`),
    10_000,
  );
  const [code] = await once(spawn(process.execPath, [script], { stdio: ['ignore', 2, 2] }), 'exit');
  clearInterval(timer);
  if (code !== 0) fail(`${title} failed.`);
  writeFileSync(stamp, current);
}

if (process.versions.node.localeCompare('20.19', 'en', { numeric: true }) < 0) {
  fail(`Trialfarm needs Node.js 20.19 or later, and this is ${process.version}.`);
}
if (!['linux', 'darwin'].includes(process.platform)) fail('Trialfarm runs on Linux and macOS only.');
process.chdir(join(import.meta.dirname, '..'));

await step(
  'Installing packages',
  'node_modules/.installed',
  ['package-lock.json', 'prisma/package-lock.json'],
  'scripts/install.mjs',
);
await step('Building', 'dist/.built', [...SETTINGS, ...sourceFiles()], 'scripts/build.mjs');
