import { join } from 'node:path';
import { condaEnvironment, installOnce } from '#libs/programs';
import { cacheFolder, exec } from '#libs/system';
import { quietly, writeFiles } from './files.js';
import { BASE_IMAGE } from './podman.js';

const PEERS = ['harbor==0.26.0', 'swebench==5.0.2', 'podman-compose==1.5.0'];
/** What the verifier of Harbor's template installs. */
const PYTEST = ['pytest==8.4.1', 'pytest-json-ctrf==0.3.5'];

const python = () => condaEnvironment(['python=3.12', 'uv'], cacheFolder(), quietly);

async function install(name, requirements) {
  const [prefix, folder] = [await python(), join(cacheFolder(), 'programs', name)];
  await installOnce(folder, async () => {
    await exec(join(prefix, 'bin/python'), ['-m', 'venv', '--without-pip', folder]);
    await exec(join(prefix, 'bin/uv'), [
      'pip',
      'install',
      '--quiet',
      '--native-tls',
      '--python',
      join(folder, 'bin/python'),
      ...requirements,
    ]);
  });
  return folder;
}

/** The folder with the programs of Harbor and SWE-bench, from PyPI. */
export async function installPeers() {
  return join(await install(PEERS.join('-'), PEERS), 'bin');
}

/** Local images under the names that Harbor's template asks for, so that it builds with no registry. */
export async function buildStandIns(podman, folder) {
  await exec('mkdir', ['-p', folder]);
  await exec('cp', ['-a', await python(), join(folder, 'python')]);
  // pytest brings another version, and with two uv would go to the network to mend that.
  await exec('sh', ['-c', 'rm -r python/lib/python3.12/site-packages/packaging*'], { cwd: folder });
  await exec('cp', ['-a', join(await install(PYTEST.join('-'), PYTEST), 'lib'), join(folder, 'python')]);
  writeFiles(folder, {
    'python/bin/pytest': '#!/bin/sh\nexec python3 -m pytest "$@"\n',
    'Dockerfile.python': `FROM ${BASE_IMAGE}\nCOPY python /usr/local\nENV PATH=/usr/local/bin:/bin UV_OFFLINE=1\nRUN chmod +x /usr/local/bin/pytest\n`,
    'Dockerfile.uv': 'FROM scratch\nCOPY python/bin/uv /uv\n',
  });
  await podman('tag', BASE_IMAGE, 'docker.io/library/ubuntu:24.04');
  await podman(
    'build',
    '-t',
    'docker.io/library/python:3.12-slim',
    '-f',
    join(folder, 'Dockerfile.python'),
    folder,
  );
  await podman('build', '-t', 'ghcr.io/astral-sh/uv:0.9.7', '-f', join(folder, 'Dockerfile.uv'), folder);
}
