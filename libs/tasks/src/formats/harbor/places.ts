// Where a Harbor task's commands run: in its image, or on the node's own programs.

import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Provider } from '#libs/tasks/provision';
import {
  type Command,
  containerAddressSchema,
  type ContainerFiles,
  INSIDE,
  type Layout,
  measureSize,
  restoreFolders,
  runHelper,
  type Sandbox,
  SandboxError,
  type SandboxExit,
  saveFolders,
  type Store,
  storeOf,
} from '#libs/sandbox';
import { withScratchFolder } from '#libs/host/system';
import { subtree, type Tree, type TreeLimits, writeTree } from '#libs/host/tree';
import { outlineOf } from './dockerfile.js';
import type { HarborEnvironment } from './spec.js';

const HARBOR_FOLDERS = ['/logs', '/tests', '/solution', '/tmp'];
/** The first folders of a path that can be a mount of its own. The system's cannot. */
const MOUNTABLE =
  /^\/((etc|opt|home)\/[^/]+|(?!(usr|s?bin|lib\w*|proc|dev|sys|etc|opt|home)(\/|$))[^/]+)(?=\/|$)/;

/** By it, a later process of the node finds a place's files again. */
export const placeAddressSchema = z.union([
  containerAddressSchema,
  z.object({ mounts: z.record(z.string(), z.string()), scratch: z.string() }),
]);
export type PlaceAddress = z.output<typeof placeAddressSchema>;

export interface PlaceFiles {
  /** The bytes that `copyOut` would write. */
  measureSize(inside: string): Promise<number>;
  /** Copies a file or folder to a path that does not exist yet. False if there is none. */
  copyOut(inside: string, target: string): Promise<boolean>;
  /** Writes an archive of all that has changed. A SandboxError says why that would not be the whole state. */
  saveChanges(archive: string, limits: TreeLimits): Promise<void>;
  restoreChanges(archive: string): Promise<void>;
  close(): Promise<void>;
}

export interface Place extends PlaceFiles {
  address: PlaceAddress;
  workdir: string;
  imageId: string | null;
  /** Where its commands can write. */
  store: Store;
  run(command: Command, user?: string): Promise<SandboxExit>;
  /** While it is held, its files outlast the node's process. */
  setHeld(isHeld: boolean): Promise<void>;
}

export interface PlaceOrder extends Pick<Layout, 'scratch' | 'readOnly'> {
  environment: HarborEnvironment;
  /** The task's own. */
  taskFiles: Tree;
  memoryBytes: number;
  /** More paths that will be written to. */
  paths: string[];
  /** An archive from `saveChanges`. The place is then rebuilt from it, and nothing is started or set up. */
  changes?: string;
}

function rootOf(path: string): string[] {
  return MOUNTABLE.exec(path)?.slice(0, 1) ?? [];
}

function filesInContainer(files: ContainerFiles): PlaceFiles {
  return {
    measureSize: (inside) => files.measureSize(inside),
    copyOut: (inside, target) => files.copyOut(inside, target),
    saveChanges: (archive, limits) => files.saveChanges(archive, limits),
    restoreChanges: (archive) => files.restoreChanges(archive),
    close: () => files.remove(),
  };
}

function filesOnHost(sandbox: Sandbox, mounts: Record<string, string>, scratch: string): PlaceFiles {
  return {
    async measureSize(inside): Promise<number> {
      const [top = ''] = rootOf(inside);
      return mounts[top] ? measureSize(join(mounts[top], inside.slice(top.length))) : 0;
    },
    async copyOut(inside, target): Promise<boolean> {
      const out = await mkdtemp(join(scratch, 'out-'));
      const options = { workdir: '/opt/out', writable: mounts, env: { SOURCE: inside } };
      await runHelper(sandbox, out, 'cp -RPp -- "$SOURCE" copy || true', options);
      return existsSync(join(out, 'copy')) && rename(join(out, 'copy'), target).then(() => true);
    },
    saveChanges: (archive, limits) => saveFolders({ sandbox, mounts, scratch }, archive, limits),
    restoreChanges: (archive) => restoreFolders({ sandbox, mounts, scratch }, archive),
    close: async () => undefined,
  };
}

export function findPlaceFiles(provider: Provider, address: PlaceAddress): PlaceFiles {
  return 'mounts' in address
    ? filesOnHost(provider.hostSandbox, address.mounts, address.scratch)
    : filesInContainer(provider.containers.filesAt(address));
}

export async function openInImage(provider: Provider, order: PlaceOrder): Promise<Place> {
  const { environment, taskFiles } = order;
  const image = await provider.image(
    environment.image ?? subtree(taskFiles, environment.folder),
    environment.buildMs,
  );
  const workdir = environment.workdir ?? image.workdir;
  const container = await provider.containers.start(image, {
    ...order,
    workdir,
    env: environment.env,
    skipsEntryPoint: order.changes !== undefined,
  });
  return {
    ...filesInContainer(container.files),
    address: container.files.address,
    workdir,
    imageId: image.id,
    store: container.store,
    run: (command, user) => container.run(command, user),
    setHeld: (isHeld) => container.setHeld(isHeld),
    close: () => container.close(),
  };
}

/** Files last from command to command, and processes do not. Of the Dockerfile, WORKDIR, ENV and COPY count. */
export async function openOnHost({ hostSandbox }: Provider, order: PlaceOrder): Promise<Place> {
  const { environment, taskFiles, scratch, readOnly } = order;
  const outline = await outlineOf(subtree(taskFiles, environment.folder));
  const wanted = environment.workdir ?? outline.workdir ?? '/';
  const workdir = wanted === '/' ? INSIDE.workspace : wanted;
  const [root] = rootOf(workdir);
  if (!root) throw new SandboxError(`The working folder ${workdir} lies among the node's own programs.`);

  // Each is a folder of its own on the host, so that nothing inside can put a link in another's place.
  const mounts: Record<string, string> = {};
  const copies = [...outline.files.keys()].map((path) => `/${path}`);
  const parents = [...copies, ...order.paths].map((path) => join(path, '..'));
  const folders = [
    workdir,
    INSIDE.home,
    ...HARBOR_FOLDERS,
    ...parents,
    ...order.paths.filter((path) => !path.includes('.')),
  ];
  for (const [index, folder] of [...new Set(folders.flatMap(rootOf))].entries())
    await writeTree(
      subtree(outline.files, folder.slice(1)),
      (mounts[folder] = join(scratch, `mount-${index}`)),
    );
  const workspace = mounts[root] ?? '';
  await mkdir(join(workspace, workdir.slice(root.length)), { recursive: true });
  const layout = { workspace, workdir: root, home: mounts[INSIDE.home], writable: mounts, readOnly };

  return {
    ...filesOnHost(hostSandbox, mounts, scratch),
    address: { mounts, scratch },
    workdir,
    imageId: null,
    store: storeOf(Object.values(mounts)),
    run: (command) =>
      withScratchFolder(scratch, (scratch) =>
        hostSandbox.run({
          ...command,
          ...layout,
          argv: ['sh', '-c', 'cd "$1"; shift; exec "$@"', 'sandbox', workdir, ...command.argv],
          env: { ...outline.env, ...environment.env, ...command.env },
          scratch: join(scratch, 'scratch'),
        }),
      ),
    setHeld: async () => undefined,
  };
}
