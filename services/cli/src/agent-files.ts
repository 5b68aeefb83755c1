import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { UPLOAD_LIMITS } from '#libs/agents';
import { getOrCreate } from '#libs/core/collections';
import { listAgents, type Problems, listResources } from '#libs/core/spec';
import { errorCode, messageOf, sha256OfFile } from '#libs/host/system';
import { BadTreeError, inFolder, packTree, scanTree, type Tree, unpackTree } from '#libs/host/tree';

const TARBALL = /\.(tgz|tar\.gz)$/i;

/** A file or folder that an arm adds to its agent, packed for the farm. */
export interface Packed {
  name: string;
  sha256: string;
  archive: string;
}

/** Of a tarball, what is in its one top folder, as `npm pack` makes it. */
async function unpacked(tarball: string, folder: string): Promise<string> {
  await unpackTree(tarball, folder, UPLOAD_LIMITS);
  const [first, ...others] = await readdir(folder, { withFileTypes: true });
  return first?.isDirectory() && others.length === 0 && first.name !== 'bin'
    ? join(folder, first.name)
    : folder;
}

async function treeOf(path: string, name: string): Promise<Tree> {
  const stats = await stat(path);
  if (stats.isFile()) {
    const file = {
      kind: 'file',
      source: path,
      bytes: stats.size,
      sha256: '',
      executable: (stats.mode & 0o100) !== 0,
    } as const;
    return new Map([[name, file]]);
  }
  const {
    tree,
    leftOut: [lost],
  } = await scanTree(path, UPLOAD_LIMITS);
  if (lost) throw new BadTreeError(`${lost.path} cannot be stored: ${lost.reason}`);
  if (tree.size === 0) throw new BadTreeError('it is empty');
  return inFolder(name, tree);
}

async function pack(path: string, unpacks: boolean, archive: string): Promise<Packed> {
  const isTarball = unpacks && TARBALL.test(path);
  const name = isTarball ? basename(path).replace(TARBALL, '') : basename(path);
  const real = await realpath(path);
  const tree = await treeOf(isTarball ? await unpacked(real, `${archive}.files`) : real, name);
  // Its checksum is part of the arm's hash.
  await packTree(tree, archive, { isStable: true });
  return { name, sha256: await sha256OfFile(archive), archive };
}

function setBelow(root: unknown, keys: string[], value: unknown): void {
  const parent = keys.slice(0, -1).reduce((part, key) => (part as Record<string, unknown>)[key], root);
  (parent as Record<string, unknown>)[keys.at(-1) ?? ''] = value;
}

/** Packs what a spec's agents name by path, and gives the spec as written with checksums in its place. */
export async function withAgentFiles(
  written: object,
  parsed: Parameters<typeof listAgents>[0],
  file: { path: string; shownAs: string },
  scratch: string,
  problems: Problems,
): Promise<{ spec: Record<string, unknown>; uploads: Packed[] }> {
  // Through JSON, so that what a YAML alias shares becomes a copy.
  const spec = JSON.parse(JSON.stringify(written)) as Record<string, unknown>;
  const uploads = new Set<Packed>();
  // The agents of a sweep name the same files many times.
  const packings = new Map<string, Promise<Packed>>();
  const keysOf = (path: string): string[] =>
    /^(agents)\.(.*)/s.exec(path)?.slice(1) ?? path.match(/\w+/g) ?? [];
  for (const [agentPath, agent] of listAgents(parsed)) {
    for (const [key, resource] of listResources(agent)) {
      if (typeof resource !== 'string') continue;
      const path = resolve(dirname(file.path), resource);
      const unpacks = /^(build|plugins)/.test(key);
      const packed = await getOrCreate(packings, `${unpacks} ${path}`, () =>
        pack(path, unpacks, join(scratch, `upload-${packings.size}`)),
      ).catch((error: unknown) => {
        problems.add(
          file.shownAs,
          `${agentPath}.${key}`,
          errorCode(error) === 'ENOENT' ? `there is no ${path}` : `${path}: ${messageOf(error)}`,
        );
      });
      if (!packed) continue;
      uploads.add(packed);
      setBelow(spec, [...keysOf(agentPath), ...keysOf(key)], { name: packed.name, sha256: packed.sha256 });
    }
  }
  return { spec, uploads: [...uploads] };
}
