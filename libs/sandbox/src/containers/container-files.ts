import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { failureOf } from '../changes/folders.js';
import { type ChangeLimits, CHANGES_MS, type Order, PROGRAM } from '../changes/order.js';
import { measureSize } from '../disk/store.js';
import { SandboxError } from '../sandbox.js';
import type { ContainerEngine } from './engine.js';
import type { Inspected } from './layers.js';
import { nodeArgv } from './relay.js';

const SAID_CHARS = 1000;
/** The most that an entry adds to an archive beside its content. */
const HEADER_BYTES = 2048;

/** Enough for a later process of the node to find a container again. */
export const containerAddressSchema = z.object({
  name: z.string(),
  pid: z.number(),
  relayFolder: z.string(),
});
export type ContainerAddress = z.output<typeof containerAddressSchema>;

/** The files of a running container. */
export class ContainerFiles {
  constructor(
    private readonly engine: ContainerEngine,
    readonly address: ContainerAddress,
  ) {}

  /** Copies a file or folder to a path that does not exist yet. False if there is none. */
  copyOut(inside: string, target: string): Promise<boolean> {
    return this.engine.call(['cp', `${this.address.name}:${inside}`, target]).then(
      () => true,
      () => false,
    );
  }

  /** The bytes that `copyOut` would write. 0 if we may not look. */
  measureSize(inside: string): Promise<number> {
    return measureSize(`/proc/${this.address.pid}/root${inside}`);
  }

  /** Writes an archive of all that differs from the image. A SandboxError says why that would not be the whole state. */
  async saveChanges(archive: string, limits: ChangeLimits): Promise<void> {
    const { engine } = this;
    const { name } = this.address;
    const inspected = await engine.call(['container', 'inspect', name]).catch(() => '[]');
    const [{ State, Mounts = [] } = {}] = JSON.parse(inspected) as Partial<Inspected>[];
    if (!State?.Pid) throw new SandboxError('the container had ended');
    const volumes = Mounts.filter(({ Type }) => Type === 'volume').map(({ Destination }) => Destination);
    const folders = [...volumes.map((path) => path.replace(/\/+$/, '')), '/dev/shm'];
    const order = { action: 'save', folders, startedMs: Date.parse(State.StartedAt), ...limits } as const;
    await this.perform({ action: 'settle' }, Readable.from([]));
    const diff = await engine.call(['diff', name]);
    let length = 0;
    // The container's root can tamper with the program, so the limit is kept here too.
    async function* measure(pieces: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
      for await (const piece of pieces) {
        if ((length += piece.length) > limits.maxBytes + HEADER_BYTES * limits.maxFiles)
          throw new SandboxError('the archive of its files grew too large');
        yield piece;
      }
    }
    const output = createWriteStream(archive, { mode: 0o600 });
    const said = await this.perform(order, Readable.from([diff]), (from) => pipeline(from, measure, output));
    if (!said.split('\n').includes(String(length)))
      throw new SandboxError('the archive of its files broke off');
  }

  async restoreChanges(archive: string): Promise<void> {
    await this.perform({ action: 'restore' }, createReadStream(archive));
  }

  /** Returns once every process inside is dead. */
  async remove(): Promise<void> {
    const { name, relayFolder } = this.address;
    await rm(relayFolder, { recursive: true, force: true });
    await this.engine.call(['kill', name]).catch(() => undefined);
    await this.engine.call(['rm', '--force', '--volumes', name]).catch(() => undefined);
  }

  /** Gives the end of what the program said. */
  private async perform(
    order: Order,
    input: Readable,
    read?: (from: Readable) => Promise<void>,
  ): Promise<string> {
    const exec = ['exec', '--interactive', '--user', '0:0', '--workdir', '/', this.address.name];
    const child = spawn(this.engine.program, [...exec, ...nodeArgv(PROGRAM), JSON.stringify(order)], {
      timeout: CHANGES_MS,
      killSignal: 'SIGKILL',
      // Its own process group, so that Ctrl-C in a terminal reaches the node alone.
      detached: true,
    });
    let said = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-SAID_CHARS)));
    // A program that stops reading says why.
    pipeline(input, child.stdin).catch(() => undefined);
    await Promise.all([once(child, 'close'), read ? read(child.stdout) : child.stdout.resume()]).finally(() =>
      child.kill('SIGKILL'),
    );
    if (child.exitCode !== 0) throw failureOf(said);
    return said;
  }
}
