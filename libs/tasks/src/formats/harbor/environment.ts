import { randomUUID } from 'node:crypto';
import { chmod, mkdir, rename } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Provider } from '#libs/tasks/provision';
import { type Command, SandboxError, type SandboxExit, withHosts } from '#libs/sandbox';
import { makeStateFolder, pause, removeFolder, readTail } from '#libs/host/system';
import { subtree, type Tree, writeTree } from '#libs/host/tree';
import type { Healthcheck } from './config.js';
import { openInImage, openOnHost, type Place, type PlaceOrder } from './places.js';

/** Read-only. What is to be copied in lies there for just that long. */
const INCOMING = '/opt/incoming';
const CHORE_MS = 600_000;
export const ROOT = '0';

export interface ScriptOptions extends Partial<Pick<Command, 'env' | 'wallMs' | 'signal' | 'stdoutFile'>> {
  user?: string;
  hosts?: string[];
  args?: string[];
}

/** One running environment of a Harbor task, with the chores that Harbor does in it. */
export class Environment {
  private constructor(
    readonly place: Place,
    private readonly order: PlaceOrder,
    private readonly networkLog: string,
  ) {}

  static async open(
    provider: Provider,
    inImage: boolean,
    given: PlaceOrder,
    networkLog: string,
  ): Promise<Environment> {
    const incoming = join(given.scratch, 'incoming');
    await makeStateFolder(given.scratch);
    await mkdir(incoming);
    await chmod(incoming, 0o755);
    const order = { ...given, readOnly: { ...given.readOnly, [INCOMING]: incoming } };
    const opened = new Environment(
      await (inImage ? openInImage : openOnHost)(provider, order),
      order,
      networkLog,
    );
    await (order.changes ? opened.place.restoreChanges(order.changes) : opened.furnish()).catch(
      async (error: unknown) => {
        await opened.place.close();
        throw error;
      },
    );
    return opened;
  }

  /** Its output goes to one file. */
  async script(
    text: string,
    { user, hosts = [], args = [], ...options }: ScriptOptions = {},
  ): Promise<SandboxExit & { said: string }> {
    const { scratch, memoryBytes } = this.order;
    const stdoutFile = options.stdoutFile ?? join(scratch, 'script.log');
    const stderrFile = join(scratch, 'sandbox.log');
    // Harbor runs commands through bash, which also takes a script with no #! line.
    const argv = [
      'sh',
      '-c',
      'exec 2>&1; exec "$(command -v bash || echo sh)" -c "$@"',
      'script',
      text,
      'script',
      ...args,
    ];
    const exit = await withHosts(hosts, this.networkLog, (onProxyConnection) =>
      this.place.run(
        { wallMs: CHORE_MS, ...options, argv, stdoutFile, stderrFile, memoryBytes, onProxyConnection },
        user,
      ),
    );
    return { ...exit, said: (await readTail(stdoutFile, 400)) || (await readTail(stderrFile, 400)) };
  }

  /** It must exit 0. */
  async chore(text: string, options: ScriptOptions): Promise<void> {
    const { exitCode, said } = await this.script(text, options);
    if (exitCode !== 0) throw new SandboxError(`In the task's environment, \`${text}\` failed: ${said}`);
  }

  /** Leaves each folder there, empty, and open to every user. */
  empty(...folders: string[]): Promise<void> {
    const each =
      '{ [ -d "$f" ] && [ ! -L "$f" ] || rm -f "$f"; } && mkdir -p "$f" && chmod 777 "$f" && rm -rf "$f"/* "$f"/.[!.]* "$f"/..?*';
    return this.chore(`for f; do chmod -R u+rwX "$f" 2>/dev/null; ${each} || exit; done`, {
      user: ROOT,
      args: folders,
    });
  }

  /** Merges files into a folder. */
  put(tree: Tree, folder: string): Promise<void> {
    const script = 'mkdir -p "$2" && cp -RPf "$1/." "$2"';
    return this.withIncoming(
      (draft) => writeTree(tree, draft),
      (from) => this.chore(script, { user: ROOT, args: [from, folder] }),
    );
  }

  /** Puts a file or folder of the host in place of whatever is at a path. It is moved, and links in it stay links. */
  replace(source: string, inside: string, exclude: string[]): Promise<void> {
    const script = `from=$1 to=$2; shift 2
      if [ -d "$from" ]; then mkdir -p "$to" && rm -rf "$to"/* "$to"/.[!.]* && cp -RPp "$from/." "$to"
      else mkdir -p "$(dirname "$to")" && rm -f "$to" && cp -Pp "$from" "$to"; fi || exit
      for name; do find "$to" -mindepth 1 -name "$name" -prune -exec rm -rf {} +; done`;
    return this.withIncoming(
      (draft) => rename(source, draft),
      (from) => this.chore(script, { user: ROOT, args: [from, inside, ...exclude] }),
    );
  }

  /** A relative path starts at the working folder. */
  resolve(path: string): string {
    return posix.resolve(this.place.workdir, path);
  }

  /** Null once it passes, or else why it did not. */
  async awaitHealth(check: Healthcheck | null, user?: string): Promise<string | null> {
    const started = performance.now();
    for (let failures = 0; check;) {
      const isStarting = performance.now() - started < 1000 * check.start_period_sec;
      const { exitCode, said } = await this.script(check.command, { user, wallMs: 1000 * check.timeout_sec });
      if (exitCode === 0) break;
      if (!isStarting && ++failures >= check.retries)
        return `The health check failed ${failures} times. ${said}`.trim();
      await pause(1000 * (isStarting ? check.start_interval_sec : check.interval_sec));
    }
    return null;
  }

  private async furnish(): Promise<void> {
    const { environment, taskFiles } = this.order;
    await this.chore('mkdir -p "$@" && chmod 777 "$@"', {
      user: ROOT,
      args: ['/logs/agent', '/logs/verifier', '/logs/artifacts'],
    });
    // Beside a ready image, Harbor takes a folder with no Dockerfile for the working folder's files.
    const loose = environment.folder === 'environment' ? subtree(taskFiles, environment.folder) : new Map();
    if (loose.size > 0 && !loose.has('Dockerfile')) await this.put(loose, this.place.workdir);
  }

  private async withIncoming(
    fill: (draft: string) => Promise<void>,
    use: (inside: string) => Promise<void>,
  ): Promise<void> {
    const name = randomUUID();
    const draft = join(this.order.scratch, 'incoming', name);
    try {
      await fill(draft);
      await use(`${INCOMING}/${name}`);
    } finally {
      await removeFolder(draft);
    }
  }
}
