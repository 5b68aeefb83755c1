import { join } from 'node:path';
import { getOrCreate } from '#libs/core/collections';
import type { InstallContext } from '#libs/host/programs';
import {
  type Command,
  type Containers,
  type Image,
  ImageError,
  type Layout,
  type Parked,
  type Sandbox,
} from '#libs/sandbox';
import { withScratchFolder, withTemporaryFolder } from '#libs/host/system';
import { type Needs, TaskUnavailableError } from '#libs/tasks/task';
import { hashTree, subtree, type Tree, writeTree } from '#libs/host/tree';
import type { Base } from './base.js';
import { OFFLINE } from './home.js';
import type { SharedLocks } from './lock.js';
import type { KeepRepository, RepositoryLayers } from './repository.js';
import { Setups } from './setup.js';
import { type Toolchain, buildToolchain } from './toolchain.js';

const BUILD_MS = 3_600_000;

export interface ProviderOptions extends InstallContext {
  /** On the node's own programs. */
  sandbox: Sandbox;
  containers?: Containers | null;
  locks?: SharedLocks;
}

/** What a task needs, ready on this node. It is the same for agent and grader. */
export interface Provision {
  /** With the image, the toolchain and the task's variables. */
  sandbox: Sandbox;
  base: Base;
  imageId: string | null;
  packages: string[];
}

interface Made {
  toolchains: Map<string, Promise<Toolchain>>;
  setups: Setups;
}

function furnished(
  sandbox: Sandbox,
  { PATH, ...env }: Needs['env'],
  toolchain: Toolchain | null,
  workdir: string | undefined,
): Sandbox {
  const laid = <Given extends Layout>(layout: Given): Given => ({
    ...layout,
    workdir,
    readOnly: { ...(toolchain && { [toolchain.folder]: toolchain.folder }), ...layout.readOnly },
  });
  const equipped = <Given extends Command>(command: Given): Given => ({
    ...command,
    path: [...(command.path ?? []), ...(PATH?.split(':') ?? []), ...(toolchain?.path ?? [])],
    env: {
      ...toolchain?.env,
      GOTOOLCHAIN: 'local',
      ...(!command.onProxyConnection && OFFLINE),
      ...env,
      ...command.env,
    },
  });
  return {
    hasOverlays: sandbox.hasOverlays,
    run: (job) => sandbox.run(laid(equipped(job))),
    async park(berth): Promise<Parked | null> {
      const parked = await sandbox.park?.(laid(berth));
      return parked ? { ...parked, run: (command) => parked.run(equipped(command)) } : null;
    },
  };
}

/** Gets images, toolchains and the results of setups, each once. */
export class Provider {
  constructor(
    private readonly options: ProviderOptions,
    private readonly made: Made = { toolchains: new Map(), setups: new Setups(options) },
    private readonly keepRepository: KeepRepository | null = null,
  ) {}

  /** Lends a provider that gives large repositories as layers. Any other copies them for each run. */
  withLayers<T>(layers: RepositoryLayers, use: (provider: Provider) => Promise<T>): Promise<T> {
    return layers.lend(this.options, (keep) => use(new Provider(this.options, this.made, keep)));
  }

  /** A sealed task's repository must not outlast its use. */
  forTask({ sealed }: { sealed: boolean }): Provider {
    return sealed ? new Provider(this.options, this.made) : this;
  }

  get hostSandbox(): Sandbox {
    return this.options.sandbox;
  }

  /** `files` holds the task's repo/ and image/. */
  async provide(needs: Needs, files: Tree, inImage: boolean): Promise<Provision> {
    const toolchain = await this.toolchain(needs.toolchain);
    const image = inImage ? await this.image(needs.image ?? subtree(files, 'image'), BUILD_MS) : null;
    const workdir = image ? needs.workdir : undefined;
    const sandbox = furnished(
      image ? this.containers.sandboxOf(image) : this.hostSandbox,
      needs.env,
      toolchain,
      workdir,
    );
    const imageId = image?.id ?? null;
    const packages = toolchain?.packages ?? [];
    const repository = subtree(files, 'repo');
    const copyFromImage =
      image && workdir ? (folder: string): Promise<boolean> => this.copyOut(image, workdir, folder) : null;
    // A native module is built for one version of Node.js.
    const environment = [needs.env, workdir, imageId, packages, process.versions.modules];
    const base = {
      setup:
        needs.setup || workdir
          ? await this.made.setups.get({
              environment,
              setup: needs.setup,
              repository,
              sandbox,
              copyFromImage,
            })
          : null,
      repository: (await this.keepRepository?.(repository)) ?? null,
      isMounted: sandbox.hasOverlays === true,
    };
    return { sandbox, base, imageId, packages };
  }

  get containers(): Containers {
    if (this.options.containers) return this.options.containers;
    throw new TaskUnavailableError(
      'The task has an image, and this machine has no working Podman or Docker.',
    );
  }

  /** By its name, or from a folder with a Dockerfile. */
  async image(source: string | Tree, buildMs: number): Promise<Image> {
    const { engine } = this.containers;
    const { progress } = this.options;
    const get = (): Promise<Image> =>
      typeof source === 'string'
        ? engine.pull(source, progress)
        : engine.build(hashTree(source), buildMs, (build) =>
            withTemporaryFolder(async (folder) => {
              await writeTree(source, folder);
              await progress("Building the task's image", () => build(folder));
            }),
          );
    return get().catch((error: unknown) => {
      throw error instanceof ImageError ? new TaskUnavailableError(error.message) : error;
    });
  }

  private async toolchain(specs: string[]): Promise<Toolchain | null> {
    if (specs.length === 0) return null;
    const key = specs.join('\n');
    return getOrCreate(this.made.toolchains, key, () =>
      buildToolchain(specs, this.options).catch((error: unknown) => {
        this.made.toolchains.delete(key);
        throw error;
      }),
    );
  }

  private copyOut(image: Image, workdir: string, folder: string): Promise<boolean> {
    return withScratchFolder(join(folder, '..'), async (scratch) => {
      const container = await this.containers.start(image, {
        scratch,
        workdir: '/',
        memoryBytes: 1024 ** 3,
        env: {},
      });
      return container.files.copyOut(`${workdir}/.`, folder).finally(() => container.close());
    });
  }
}
