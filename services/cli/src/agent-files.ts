import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { UPLOAD_LIMITS } from '#libs/agents';
import { type AgentSpec, InputError, type Problems, RESOURCE_LISTS, resourcesOf } from '#libs/spec';
import { errorCode, messageOf, sha256OfFile } from '#libs/system';
import { BadTreeError, inFolder, packTree, scanTree, type Tree, unpackTree } from '#libs/tree';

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
  await packTree(await treeOf(isTarball ? await unpacked(real, `${archive}.files`) : real, name), archive);
  return { name, sha256: await sha256OfFile(archive), archive };
}

/** Packs what the agents name by path, and gives their definitions with checksums in its place. `file` is the spec's real path. */
export async function packAgentFiles(
  agents: Record<string, AgentSpec>,
  file: { path: string; shownAs: string },
  scratch: string,
  problems: Problems,
): Promise<{ agents: object; uploads: Packed[] }> {
  const uploads: Packed[] = [];
  const replaced: [string, object][] = [];
  for (const [agentName, agent] of Object.entries(agents)) {
    const byKey = new Map<string, unknown>();
    for (const [key, resource] of resourcesOf(agent)) {
      const packPath = async (path: string): Promise<object> => {
        const packed = await pack(
          path,
          /^(build|plugins)/.test(key),
          join(scratch, `upload-${agentName}-${key}`),
        ).catch((error: unknown) => {
          const cause =
            errorCode(error) === 'ENOENT' ? `there is no ${path}` : `${path}: ${messageOf(error)}`;
          throw new InputError([{ file: file.shownAs, path: `agents.${agentName}.${key}`, cause }]);
        });
        uploads.push(packed);
        return { name: packed.name, sha256: packed.sha256 };
      };
      byKey.set(
        key,
        typeof resource === 'string'
          ? await problems.collect(() => packPath(resolve(dirname(file.path), resource)))
          : resource,
      );
    }
    const lists = RESOURCE_LISTS.filter((list) => list in agent).map(
      (list) =>
        [list, [...byKey].flatMap(([key, resource]) => (key.startsWith(list) ? [resource] : []))] as const,
    );
    replaced.push([agentName, { ...agent, ...Object.fromEntries(lists), build: byKey.get('build') }]);
  }
  return { agents: Object.fromEntries(replaced), uploads };
}
