// A container has no network. Its first process joins the ports inside to sockets that are mounted
// from the host, and ends, and the container with it, when the node's end of `life` closes.
// Over `life` it also tells of the container's shared memory. A container that is held outlasts its node for a
// while, if nothing runs in it.

import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { readChangesProgram } from '../changes/folders.js';
import { PROGRAM, RELAY_FOLDER as FOLDER } from '../changes/order.js';
import { nodeLibraries } from '../contents.js';
import { type SegmentReader, segmentReaderOn } from '../memory/segments.js';
import { type Accept, INSIDE } from '../sandbox.js';

const LIBRARIES = '/opt/relay-libraries';
const HOLD_MS = 3_600_000;
const PORTS = [INSIDE.gatewayPort, INSIDE.proxyPort];

const SCRIPT = `
const [net, fs] = [require('net'), require('fs')];
const read = (pid, file) => { try { return fs.readFileSync('/proc/' + pid + '/' + file, 'latin1'); } catch { return ''; } };
const parentOf = (pid) => /^PPid:\\s+(\\d+)/m.exec(read(pid, 'status'))?.[1];
function leave(deadline) {
  const orphans = fs.readdirSync('/proc').filter(Number).filter((pid) => parentOf(pid) === '1');
  const isIdle = orphans.map((pid) => read(pid, 'cmdline')).every((line) => !line || line.includes('${FOLDER}/'));
  if (!fs.existsSync('${FOLDER}/held') || !isIdle || performance.now() > deadline) process.exit();
  setTimeout(leave, 1000, deadline);
}
function endMarked(marker) {
  const pids = fs.readdirSync('/proc').filter(Number);
  const parents = new Map(pids.map((pid) => [pid, parentOf(pid)]));
  const found = new Set(pids.filter((pid) => read(pid, 'environ').includes(marker)));
  for (const member of found) for (const pid of pids) if (parents.get(pid) === member) found.add(pid);
  const killed = [...found].filter((pid) => { try { return process.kill(pid, 'SIGKILL'); } catch { return false; } });
  if (killed.length > 0) setTimeout(endMarked, 20, marker);
}
function listen([port, ...rest]) {
  if (!port) return net.connect('${FOLDER}/life').on('error', () => {}).on('close', () => leave(performance.now() + ${HOLD_MS})).on('data', function () {
    fs.readFile('/proc/sysvipc/shm', 'latin1', (_, table = '') => this.write(table + '\\n'));
  });
  net.createServer({ noDelay: true }, (near) => {
    const far = net.connect('${FOLDER}/' + port);
    for (const [from, to] of [[near, far], [far, near]]) from.on('error', () => to.destroy()).pipe(to);
  }).listen(port, '127.0.0.1', () => listen(rest));
}
for (const signal of ['SIGINT', 'SIGTERM', 'SIGUSR1']) process.on(signal, () => {});
if (process.argv[2]) endMarked(process.argv[2]);
else listen(${JSON.stringify(PORTS)});`;

/** Our Node.js with the host's loader and libraries, so that it starts in any image. */
export function nodeArgv(script: string): string[] {
  const loader =
    nodeLibraries()
      .map((path) => basename(path))
      .find((name) => /^ld-/.test(name)) ?? '';
  return [join(LIBRARIES, loader), '--library-path', LIBRARIES, '/opt/node/bin/node', script];
}

/** The host's end of the relay. */
export class Relay {
  /** Who takes each port's connections now. */
  accepting = new Map<number, Accept>();
  private readonly servers: Server[] = [];
  private life: Socket | null = null;
  readSegments: SegmentReader = async () => null;
  readonly connected: Promise<void>;

  private constructor(readonly folder: string) {
    for (const port of PORTS)
      this.listen(String(port), (socket) =>
        (this.accepting.get(port) ?? ((): Socket => socket.destroy()))(socket),
      );
    this.connected = new Promise((resolve) =>
      this.listen('life', (socket) => {
        if (this.life) return void socket.destroy();
        this.life = socket;
        this.readSegments = segmentReaderOn(socket);
        resolve();
      }),
    );
  }

  /** In the system's temporary folder, since a socket's path must be short. */
  static async open(): Promise<Relay> {
    const folder = await mkdtemp(join(tmpdir(), 'trialfarm-'));
    await mkdir(join(folder, 'open'), { mode: 0o755 });
    await writeFile(join(folder, 'open/relay.cjs'), SCRIPT, { mode: 0o644 });
    await writeFile(join(folder, 'open', basename(PROGRAM)), await readChangesProgram(), { mode: 0o644 });
    await chmod(join(folder, 'open'), 0o755);
    const relay = new Relay(folder);
    await Promise.all(relay.servers.map(async (server) => server.listening || once(server, 'listening')));
    return relay;
  }

  get isAlive(): boolean {
    return this.life !== null && !this.life.destroyed;
  }

  get mounts(): Record<string, string> {
    const libraries = nodeLibraries().map((path) => [join(LIBRARIES, basename(path)), path] as const);
    return { ...Object.fromEntries(libraries), [FOLDER]: join(this.folder, 'open') };
  }

  /** With a marker, it ends the processes that have it. */
  argv(...marker: string[]): string[] {
    return [...nodeArgv(`${FOLDER}/relay.cjs`), ...marker];
  }

  setHeld(isHeld: boolean): Promise<void> {
    const file = join(this.folder, 'open/held');
    return isHeld ? writeFile(file, '') : rm(file, { force: true });
  }

  close(): void {
    this.life?.destroy();
    for (const server of this.servers) server.close();
  }

  private listen(name: string, accept: Accept): void {
    this.servers.push(
      createServer(accept).listen({ path: join(this.folder, 'open', name), writableAll: true }),
    );
  }
}
