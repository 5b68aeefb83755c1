import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { isRoot, NOBODY } from '#libs/host/system';
import { accountFiles, readOnlyMounts, SYSTEM_FOLDERS, type Tools, writableMounts } from '../contents.js';
import { INSIDE, type Layout, type Sandbox, type SandboxExit } from '../sandbox.js';
import { Container } from './container.js';
import { type ContainerAddress, ContainerFiles } from './container-files.js';
import type { ContainerEngine, Image } from './engine.js';

export interface LastingLayout extends Pick<Layout, 'scratch' | 'readOnly'> {
  workdir: string;
  memoryBytes: number;
  env: Record<string, string>;
  skipsEntryPoint?: boolean;
}

/** The ways to run in an image. */
export class Containers {
  constructor(
    readonly engine: ContainerEngine,
    private readonly tools: Tools,
  ) {}

  /** A container for each job, with no privilege, and as a user whose files on the host are ours. */
  sandboxOf(image: Image, system: Record<string, string> = {}): Sandbox {
    const own = [process.getuid?.() ?? 0, process.getgid?.() ?? 0] as const;
    const [uid, gid] = isRoot() ? [NOBODY, NOBODY] : this.engine.rootless ? [0, 0] : own;
    return {
      run: async (job): Promise<SandboxExit> => {
        await mkdir(job.scratch);
        const readOnly = await readOnlyMounts(this.tools, {
          ...job,
          files: { ...accountFiles(uid, gid), ...job.files },
        });
        const container = await Container.start(this.engine, {
          image: image.id,
          scratch: job.scratch,
          workdir: job.workdir ?? INSIDE.workspace,
          memoryBytes: job.memoryBytes,
          readOnly: { ...system, ...readOnly },
          writable: await writableMounts(job),
          flags: [
            '--user',
            `${uid}:${gid}`,
            '--cap-drop',
            'all',
            '--security-opt',
            'no-new-privileges',
            '--entrypoint',
            '',
          ],
        });
        return container
          .run({ ...job, env: { HOME: INSIDE.home, USER: 'agent', ...job.env } })
          .finally(() => container.close());
      },
    };
  }

  /** With the node's own programs in an empty image, so that the self-test needs no download. */
  async sandboxForSelfTest(): Promise<Sandbox> {
    const system = SYSTEM_FOLDERS.filter(existsSync).map((folder) => [folder, folder] as const);
    return this.sandboxOf(await this.engine.empty(), Object.fromEntries(system));
  }

  /** The image as it is, with its own user, entry point and files. No folder of the host can be written from it. */
  async start(image: Image, layout: LastingLayout): Promise<Container> {
    await mkdir(layout.scratch, { recursive: true });
    return Container.start(this.engine, {
      ...layout,
      image: image.id,
      readOnly: await readOnlyMounts(this.tools, layout),
      writable: {},
      flags: [
        ...Object.entries(layout.env).flatMap((entry) => ['--env', entry.join('=')]),
        ...(layout.skipsEntryPoint ? ['--entrypoint', ''] : []),
      ],
    });
  }

  /** Of a container that was held when an earlier process of the node died. It may have ended. */
  filesAt(address: ContainerAddress): ContainerFiles {
    return new ContainerFiles(this.engine, address);
  }
}
