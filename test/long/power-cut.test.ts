// A copy of a mounted disk image holds what a power cut at that moment would leave: only what has reached the device.

import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram, PROGRAMS } from '#libs/host/programs';
import { artifactSettings, readSettings } from '#libs/host/settings';
import { cacheFolder, endProcess, exec, identify, isRoot } from '#libs/host/system';
import { ArtifactStore } from '#libs/store/artifacts';
import { quietly, until } from '#rig';
import { folderWith } from '../support/files.js';

/** Mounts the image, and starts a MinIO on it. */
async function openDisk(image) {
  const disk = `${image}.mounted`;
  mkdirSync(disk);
  // The file system's own timer would hide what is missing.
  await exec('mount', ['-o', 'loop,commit=600', image, disk]);
  onTestFinished(() => exec('umount', [disk]));
  const address = `127.0.0.1:${await getPort()}`;
  const program = await findProgram(PROGRAMS.minio, { cache: cacheFolder(), progress: quietly });
  const env = {
    MINIO_ROOT_USER: 'tester',
    MINIO_ROOT_PASSWORD: 'password',
    MINIO_UPDATE: 'off',
    MINIO_BROWSER: 'off',
  };
  const args = ['server', `${disk}/data`, '--certs-dir', `${disk}/certs`, '--address', address];
  const minio = identify(spawn(program, args, { env: { ...process.env, ...env }, stdio: 'ignore' }).pid);
  onTestFinished(() => endProcess(minio, 'SIGKILL'));
  const openStore = (more) =>
    new ArtifactStore(
      readSettings(artifactSettings, {
        TRIALFARM_S3_URL: `http://${address}`,
        TRIALFARM_S3_ACCESS_KEY: env.MINIO_ROOT_USER,
        TRIALFARM_S3_SECRET_KEY: env.MINIO_ROOT_PASSWORD,
        TRIALFARM_SEAL_KEY: 'seal',
        ...more,
      }),
    );
  await until('MinIO answers', () =>
    openStore()
      .createBucket()
      .then(() => true),
  );
  return { plain: openStore(), syncing: openStore({ TRIALFARM_S3_FOLDER: `${disk}/data` }) };
}

test('an object that the store has taken survives a power cut, which MinIO alone does not ensure', async ({
  skip,
}) => {
  skip(!isRoot(), 'Only root may mount a disk image');
  const folder = folderWith();
  const [image, file] = ['disk', 'file'].map((name) => join(folder, name));
  await exec('mkfs.ext4', ['-q', image, '200M']);
  const before = await openDisk(image);
  const cutPower = async (name) => {
    await exec('cp', ['--sparse=always', image, join(folder, name)]);
    return (await openDisk(join(folder, name))).plain;
  };

  // MinIO keeps a small object in its record, and a large one in parts.
  for (const bytes of [100, 20 * 1024 ** 2]) {
    const content = randomBytes(bytes);
    writeFileSync(file, content);
    await before.syncing.put(`artifacts/${bytes}`, file);
    const after = await cutPower(`after-${bytes}`);
    expect((await buffer(await after.get(`artifacts/${bytes}`))).equals(content)).toBe(true);
  }

  // A sync of MinIO's own, for other work, may save an object by chance.
  let tries = 0;
  await until(
    'an object is lost without the syncing',
    async () => {
      const key = `artifacts/unsynced-${++tries}`;
      await before.plain.putBytes(key, Buffer.from('evidence'));
      return !(await (await cutPower(`lost-${tries}`)).has(key));
    },
    60_000,
  );
});
