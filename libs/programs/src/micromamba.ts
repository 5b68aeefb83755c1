import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '#libs/system';
import { installOnce } from './install-once.js';
import type { Progress } from './progress.js';

const VERSION = '2.9.0-0';
const RELEASE_URL = `https://github.com/mamba-org/micromamba-releases/releases/download/${VERSION}`;

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const reason = messageOf((error as Error).cause ?? error);
    throw new Error(`Cannot download ${url}: ${reason}. Install micromamba, mamba or conda, and try again.`, {
      cause: error,
    });
  }
}

/** Gets micromamba from its makers' release, checked against the checksum published beside it. */
export async function fetchMicromamba(cache: string, progress: Progress): Promise<string> {
  const folder = join(cache, 'programs', `micromamba-${VERSION}`);
  const program = join(folder, 'micromamba');
  const release = process.env.TRIALFARM_MICROMAMBA_URL || RELEASE_URL;
  const url = `${release}/micromamba-linux-${process.arch === 'arm64' ? 'aarch64' : '64'}`;
  await installOnce(folder, () =>
    progress(`Downloading micromamba ${VERSION}`, async () => {
      const [binary, checksum] = await Promise.all([download(url), download(`${url}.sha256`)]);
      const expected = checksum.toString().trim().slice(0, 64);
      const actual = createHash('sha256').update(binary).digest('hex');
      if (actual !== expected)
        throw new Error(`${url} has the checksum ${actual}, not the published ${expected}`);
      await mkdir(folder);
      await writeFile(program, binary, { mode: 0o755 });
    }),
  );
  return program;
}
