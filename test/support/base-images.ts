// No image registry is needed: these stand in for the images that docker/ builds on, under the same names.

import { cpSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';
import { exec } from '#libs/host/system';
import { writeFiles } from '#rig';

const AUTHORITIES = '/etc/ssl/certs/ca-certificates.crt';

/** Builds an image from the files in a folder, and these lines of a Dockerfile. */
export function buildImage(podman, name, folder, lines) {
  writeFiles(folder, { Dockerfile: lines.join('\n') });
  return podman('build', '--pull=never', '--network=host', '--tag', name, folder);
}

/** Debian 12 from debootstrap, with this machine's Node.js and npm where the official image has its own. */
export async function buildNodeImage(podman, name, folder) {
  const root = join(folder, 'root');
  writeFiles(folder, { '.keep': '' });
  await exec('debootstrap', ['--variant=minbase', 'bookworm', root], { maxBuffer: Infinity });
  rmSync(join(root, 'var/cache/apt'), { recursive: true });
  cpSync(process.execPath, join(root, 'usr/local/bin/node'));
  const npm = dirname(dirname(realpathSync(which.sync('npm'))));
  cpSync(npm, join(root, 'usr/local/lib/node_modules/npm'), { recursive: true, dereference: true });
  for (const program of ['npm', 'npx'])
    symlinkSync(`../lib/node_modules/npm/bin/${program}-cli.js`, join(root, 'usr/local/bin', program));
  // A mirror of the registries may have a certificate from an authority of its own.
  cpSync(AUTHORITIES, join(root, 'usr/local/share/ca-certificates/machine.crt'));
  await buildImage(podman, name, folder, [
    'FROM scratch',
    'COPY root /',
    'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
    'ENV NODE_EXTRA_CA_CERTS=/usr/local/share/ca-certificates/machine.crt',
    'RUN useradd --uid 1000 --user-group --create-home node',
  ]);
  rmSync(root, { recursive: true });
}

export async function buildMicromambaImage(podman, name, base, folder) {
  cpSync(realpathSync(which.sync('micromamba')), join(folder, 'micromamba'));
  cpSync(AUTHORITIES, join(folder, 'authorities'));
  await buildImage(podman, name, folder, [
    `FROM ${base}`,
    'COPY micromamba /bin/micromamba',
    `COPY authorities ${AUTHORITIES}`,
    'ENV MAMBA_ROOT_PREFIX=/opt/conda',
    'USER 57439',
  ]);
}
