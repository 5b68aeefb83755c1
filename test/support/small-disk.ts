import { mkdirSync, rmSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { exec } from '#libs/host/system';

/** An ext4 image, mounted over a folder whose files it takes over. Only root can make one. */
export class SmallDisk {
  static async mount(folder, image, size) {
    mkdirSync(folder, { recursive: true });
    const { mode, uid, gid } = statSync(folder);
    // With no blocks that only root may use.
    await exec('mkfs.ext4', [
      '-q',
      '-m',
      '0',
      '-b',
      '4096',
      '-E',
      `root_owner=${uid}:${gid}`,
      '-d',
      folder,
      image,
      size,
    ]);
    await exec('mount', ['-o', 'loop', image, folder]);
    await exec('chmod', [(mode & 0o777).toString(8), folder]);
    rmSync(join(folder, 'lost+found'), { recursive: true });
    return new SmallDisk(folder);
  }

  constructor(folder) {
    this.folder = folder;
    this.filler = join(folder, 'filler');
  }

  get freeBytes() {
    const { bavail, bsize } = statfsSync(this.folder);
    return bavail * bsize;
  }

  /** Takes every block that is free now. The image stays sparse. */
  async fill() {
    for (let bytes; (bytes = this.freeBytes) > 0;) {
      const from = statSync(this.filler, { throwIfNoEntry: false })?.size ?? 0;
      await exec('fallocate', ['-o', `${from}`, '-l', `${bytes}`, this.filler]).catch(() => undefined);
      if (this.freeBytes >= bytes) return;
    }
  }

  free() {
    rmSync(this.filler, { force: true });
  }

  unmount() {
    return exec('umount', ['--lazy', this.folder]);
  }
}
