import { createReadStream, existsSync } from 'node:fs';
import { readdir, readlink, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { SealedTraces } from '#libs/core/protocol';
import { listAncestors } from '#libs/host/tree';
import { ARCHIVE_LIMITS, type ArchiveLimits, ArchiveWalk, type Visitor } from './archives.js';
import { gitObjects } from './git-objects.js';
import { type Hit, Matcher } from './matcher.js';

export interface Leak extends Hit {
  where: string;
}

export interface LeakScan {
  leaks: Leak[];
  files: number;
  gitObjects: number;
  /** Archives that were not searched to their end. */
  unopened: { where: string; why: string }[];
}

class Scanner implements Visitor {
  readonly result: LeakScan = { leaks: [], files: 0, gitObjects: 0, unopened: [] };
  private readonly passed = new Set<string>();

  constructor(
    private readonly matcher: Matcher,
    private readonly root: string,
    private readonly limits: ArchiveLimits,
  ) {}

  async file(path: string | Buffer, where: string): Promise<void> {
    this.result.files++;
    await new ArchiveWalk(this, this.limits).visit(createReadStream(path), where);
  }

  async history(folder: string, extent: 'whole' | 'folder'): Promise<void> {
    const shown = relative(this.root, folder).replace(/\/?\.git$/, '') || '.';
    for await (const { id, type, content } of gitObjects(folder, extent)) {
      this.result.gitObjects++;
      await new ArchiveWalk(this, this.limits).visit(
        content,
        `the git history of ${shown}: ${type} ${id.slice(0, 12)}`,
      );
    }
  }

  /** Names are bytes, so that none is missed for its encoding. Links are read, and not followed. */
  async folder(path: Buffer): Promise<void> {
    const isRepository = ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(path.toString(), name)));
    if (isRepository) await this.history(path.toString(), 'whole');
    for (const entry of await readdir(path, { withFileTypes: true, encoding: 'buffer' })) {
      const name = entry.name as unknown as Buffer;
      const child = Buffer.concat([path, Buffer.from('/'), name]);
      const where = relative(this.root, child.toString());
      await this.read([name], `the name of ${where}`);
      if (entry.isSymbolicLink()) await this.read([await readlink(child, 'buffer')], where);
      else if (entry.isDirectory() && !(isRepository && name.toString() === 'objects'))
        await this.folder(child);
      else if (entry.isFile()) await this.file(child, where);
    }
  }

  passOver(where: string, why: string): void {
    if (!this.passed.has(where)) this.result.unopened.push({ where, why });
    this.passed.add(where);
  }

  async read(content: AsyncIterable<Buffer> | Buffer[], where: string): Promise<void> {
    for (const hit of await this.matcher.search(content)) this.result.leaks.push({ ...hit, where });
  }
}

/** Searches a file, or a folder with every repository in it and its own history in one above. */
export async function scanForLeaks(
  path: string,
  tasks: SealedTraces[],
  limits: ArchiveLimits = ARCHIVE_LIMITS,
): Promise<LeakScan> {
  const isFolder = (await stat(path)).isDirectory();
  const scanner = new Scanner(new Matcher(tasks), isFolder ? path : dirname(path), limits);
  if (!isFolder) await scanner.file(path, relative(dirname(path), path));
  else {
    await scanner.folder(Buffer.from(path));
    const isTop = existsSync(join(path, '.git', 'HEAD'));
    if (!isTop && [path, ...listAncestors(path)].some((folder) => existsSync(`${folder}/.git`)))
      await scanner.history(path, 'folder');
  }
  return scanner.result;
}
