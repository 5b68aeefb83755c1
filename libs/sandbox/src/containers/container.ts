import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { pause, processesBeside, usageUnder } from '#libs/host/system';
import { runChild } from '../child.js';
import { type Mounts, TOOL_FOLDERS, variablesOf } from '../contents.js';
import { joinStores, type Store } from '../disk/store.js';
import { unlessGone } from '../open-files.js';
import {
  type Command,
  MAX_PROCESSES,
  portsOf,
  SandboxError,
  type SandboxExit,
  SHARED_MEMORY_BYTES,
} from '../sandbox.js';
import { ContainerFiles } from './container-files.js';
import type { ContainerEngine } from './engine.js';
import { type Inspected, storeOfContainer } from './layers.js';
import { Relay } from './relay.js';

const START_MS = 120_000;
/** The kernel's limit lies above ours, so that it is ours that ends a command, and says so. */
const MEMORY_HEADROOM = 1.25;
const RELAY_BYTES = 128 * 1024 ** 2;

// The image's own programs come before ours. Podman's `--workdir` would refuse a folder that Docker makes.
const LAUNCH = `PATH="\${1:+$1:}$PATH:${TOOL_FOLDERS.join(':')}"
  { [ -d "$2" ] || mkdir -p "$2"; } && cd "$2" && shift 2 && exec "$@"`;

export interface ContainerOptions extends Mounts {
  image: string;
  /** A folder of ours, for pipes. */
  scratch: string;
  workdir: string;
  memoryBytes: number;
  /** More options of `run`. */
  flags: string[];
}

function mountFlags(mounts: Record<string, string>, extra: string[]): string[] {
  // The option's value is one line of CSV.
  const field = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  return Object.entries(mounts).flatMap(([inside, host]) => [
    '--mount',
    ['type=bind', field(`source=${realpathSync(host)}`), field(`target=${inside}`), ...extra].join(),
  ]);
}

/** One container with no network. Its files and processes last from command to command, until it is closed. */
export class Container {
  /** Where it can write. */
  store: Store = joinStores([]);
  private pid = 0;
  private readonly name = `trialfarm-${randomUUID()}`;

  private constructor(
    private readonly engine: ContainerEngine,
    private readonly relay: Relay,
    private readonly scratch: string,
    private readonly workdir: string,
  ) {}

  static async start(engine: ContainerEngine, options: ContainerOptions): Promise<Container> {
    const container = new Container(engine, await Relay.open(), options.scratch, options.workdir);
    await container.launch(options).catch(async (error: unknown) => {
      await container.close();
      throw error;
    });
    return container;
  }

  /** What the command leaves running stays, unless it is stopped. */
  async run(command: Command, user?: string): Promise<SandboxExit> {
    const { engine, relay, name } = this;
    if (!relay.isAlive) throw new SandboxError('The container has ended.');
    const marker = `TRIALFARM_COMMAND=${randomUUID()}`;
    const exec = ['exec', ...(user ? ['--user', user] : [])];
    const variables = [...Object.entries(variablesOf(command)).map((entry) => entry.join('=')), marker];
    const path = (command.path ?? []).join(':');
    const launch = ['/bin/sh', '-c', LAUNCH, 'sandbox', path, this.workdir, ...command.argv];
    relay.accepting = new Map(portsOf(command));
    try {
      return await runChild(command, {
        argv: [
          engine.program,
          ...exec,
          '--interactive',
          ...variables.flatMap((entry) => ['--env', entry]),
          name,
          ...launch,
        ],
        folder: await mkdtemp(join(this.scratch, 'pipes-')),
        leavesRunning: true,
        store: this.store,
        watch: (client) => ({
          usage: () => usageUnder(processesBeside(this.pid)),
          readSegments: relay.readSegments,
          kill: async (why): Promise<void> => {
            client.kill('SIGKILL');
            // Any of them may be the one that takes too much, and it would go on while the engine starts.
            if (why === 'disk' || why === 'memory')
              for (const pid of processesBeside(this.pid)) unlessGone(() => process.kill(pid, 'SIGKILL'));
            await engine.call([...exec, name, ...relay.argv(marker)], START_MS).catch(() => this.close());
          },
        }),
      });
    } finally {
      relay.accepting = new Map();
    }
  }

  get files(): ContainerFiles {
    return new ContainerFiles(this.engine, {
      name: this.name,
      pid: this.pid,
      relayFolder: this.relay.folder,
    });
  }

  /** While it is held, it waits for the node's next process if this one dies. */
  setHeld(isHeld: boolean): Promise<void> {
    return this.relay.setHeld(isHeld);
  }

  /** Returns once every process inside is dead. */
  close(): Promise<void> {
    this.relay.close();
    return this.files.remove();
  }

  private async launch({ image, readOnly, writable, memoryBytes, flags }: ContainerOptions): Promise<void> {
    const { engine, relay, name } = this;
    await mkdir(this.scratch, { recursive: true });
    await engine.call([
      ...[
        'run',
        '--detach',
        '--rm',
        '--name',
        name,
        '--pull',
        'never',
        '--network',
        'none',
        '--hostname',
        'sandbox',
      ],
      ...['--security-opt', 'label=disable', '--pids-limit', String(MAX_PROCESSES)],
      ...['--memory', String(Math.round(memoryBytes * MEMORY_HEADROOM + RELAY_BYTES))],
      ...['--shm-size', String(SHARED_MEMORY_BYTES)],
      ...engine.withoutProxy,
      ...mountFlags(writable, []),
      ...mountFlags({ ...readOnly, ...relay.mounts }, ['readonly']),
      ...flags,
      image,
      ...relay.argv(),
    ]);
    const inspect = (): Promise<Inspected | undefined> =>
      engine.call(['inspect', name]).then(
        (text) => (JSON.parse(text) as Inspected[])[0],
        () => undefined,
      );
    const deadline = performance.now() + START_MS;
    for (let inspected = await inspect(); inspected?.State.Pid; inspected = await inspect()) {
      this.pid = inspected.State.Pid;
      this.store = storeOfContainer(engine, inspected, Object.values(writable));
      await Promise.race([relay.connected, pause(500)]);
      if (relay.isAlive) return;
      if (performance.now() > deadline) break;
    }
    throw new SandboxError(
      'The container did not come up. If its image has an ENTRYPOINT, that must run the command that it is given.',
    );
  }
}
