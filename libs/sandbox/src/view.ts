import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { handOver } from '#libs/system';
import { INSIDE, type SandboxJob } from './sandbox.js';

/** What a sandbox sees, as bubblewrap's arguments. */
export interface View {
  args: string[];
  /** The host's paths that those arguments name. */
  sources: string[];
}

export interface ViewOptions {
  ripgrep: string;
  /** Folders to keep out of sight even if they lie among the system's own, such as /usr/src/app. */
  hidden: string[];
}

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];
const SYSTEM_FILES = ['/etc/alternatives', '/etc/ssl/certs', '/etc/ld.so.cache'];
const SHARED_MEMORY_BYTES = 256 * 1024 ** 2;

const ETC_FILES = {
  '/etc/passwd': `agent:x:1000:1000:Agent:${INSIDE.home}:/bin/sh\n`,
  '/etc/group': 'agent:x:1000:\n',
  '/etc/hosts': '127.0.0.1 localhost sandbox\n::1 localhost\n',
  '/etc/gitconfig': '[user]\nname = Agent\nemail = agent@sandbox.invalid\n[init]\ndefaultBranch = main\n',
};

const ENVIRONMENT = {
  HOME: INSIDE.home,
  USER: 'agent',
  LANG: 'C.UTF-8',
  PATH: '/opt/node/bin:/opt/tools/bin:/usr/local/bin:/usr/bin:/bin',
  GIT_CONFIG_SYSTEM: '/etc/gitconfig',
};

function isSystemPath(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => path.startsWith(`${folder}/`));
}

/** Our own Node.js, its libraries and npm. The rest of its prefix, which may be ~/.local, stays out. */
function nodeFiles(): Record<string, string> {
  const prefix = dirname(dirname(process.execPath));
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const libraries = isSystemPath(process.execPath)
    ? []
    : sharedObjects.map((path) => relative(prefix, path)).filter((path) => /^lib\/[^/]+$/.test(path));
  const extras = [...libraries, 'lib/node_modules/npm'].filter((path) => existsSync(join(prefix, path)));
  return {
    '/opt/node/bin/node': process.execPath,
    ...Object.fromEntries(extras.map((path) => [join('/opt/node', path), join(prefix, path)])),
  };
}

function systemArgs(hidden: string[]): string[] {
  return [
    ...SYSTEM_FOLDERS.filter((path) => existsSync(path)).flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path],
    ),
    ...hidden
      .filter((path) => existsSync(path))
      .map((path) => realpathSync(path))
      .filter(isSystemPath)
      .flatMap((path) => ['--tmpfs', path, '--remount-ro', path]),
    ...SYSTEM_FILES.flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--proc', '/proc', '--dev', '/dev', '--size', String(SHARED_MEMORY_BYTES), '--tmpfs', '/dev/shm'],
  ];
}

/** Gives a function that fills a job's scratch folder and describes the job's view. */
export function createViews({ ripgrep, hidden }: ViewOptions): (job: SandboxJob) => Promise<View> {
  const tools: Record<string, string> = { ...nodeFiles(), '/opt/tools/bin/rg': ripgrep };
  const npmLinks = ['npm', 'npx']
    .filter(() => '/opt/node/lib/node_modules/npm' in tools)
    .flatMap((name) => ['--symlink', `../lib/node_modules/npm/bin/${name}-cli.js`, `/opt/node/bin/${name}`]);
  const system = systemArgs(hidden);

  return async (job) => {
    const own = (name: string): string => join(job.scratch, name);
    // /tmp is on disk: as a tmpfs it would take memory that no process accounts for.
    const writable = { [INSIDE.workspace]: job.workspace, [INSIDE.home]: own('home'), '/tmp': own('tmp') };
    const readOnly = { ...tools, ...job.readOnly };
    await mkdir(own('home'));
    await mkdir(own('tmp'));
    for (const [index, [inside, text]] of Object.entries({ ...ETC_FILES, ...job.files }).entries()) {
      await writeFile((readOnly[inside] = own(`file-${index}`)), text);
    }
    await Promise.all([handOver(job.scratch), handOver(job.workspace)]);

    const binds = (flag: string, paths: Record<string, string>): string[] =>
      Object.entries(paths).flatMap(([inside, host]) => [flag, realpathSync(host), inside]);
    return {
      args: [
        ...system,
        ...binds('--ro-bind', readOnly),
        ...binds('--bind', writable),
        ...npmLinks,
        ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', INSIDE.workspace, '--clearenv'],
        ...Object.entries({ ...ENVIRONMENT, ...job.env }).flatMap((entry) => ['--setenv', ...entry]),
      ],
      sources: [job.scratch, ...Object.values(readOnly), ...Object.values(writable)],
    };
  };
}
