import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { endLeftoverEngines } from '#libs/runner/attempts';
import type { LocalFarm } from './farm.js';
import { until } from './until.js';

interface NodeProcessOptions {
  joinFile?: string;
  env?: NodeJS.ProcessEnv;
  wrapper?: string[];
}

/** One more `trialfarm node`. With a join file it has a home of its own, as on another machine. */
export class NodeProcess {
  readonly name: string;
  readonly folder: string;
  readonly logFile: string;
  readonly env: NodeJS.ProcessEnv;
  readonly argv: string[];
  child?: ChildProcess;
  exited?: Promise<unknown>;

  constructor(
    readonly farm: LocalFarm,
    spec: { name: string; [key: string]: unknown },
    { joinFile, env = {}, wrapper = [] }: NodeProcessOptions = {},
  ) {
    const { name } = spec;
    const home = joinFile ? join(farm.folder, `home-${name}`) : farm.home;
    const args = ['node', '--config', `${name}.yaml`, ...(joinFile ? ['--join', joinFile] : [])];
    this.name = name;
    this.folder = join(home, 'nodes', name);
    this.logFile = join(farm.folder, `${name}.log`);
    this.env = { ...farm.env, TRIALFARM_HOME: home, ...env };
    this.argv = [...wrapper, process.execPath, farm.program, ...args];
    farm.write({ [`${name}.yaml`]: JSON.stringify({ hardware: name, ...spec }) });
    farm.others.push(this);
  }

  start(): this {
    const log = openSync(this.logFile, 'a');
    const [file = '', ...args] = this.argv;
    this.child = spawn(file, args, { cwd: this.farm.folder, env: this.env, stdio: ['ignore', log, log] });
    this.exited = once(this.child, 'exit').then(([code]: unknown[]) => code);
    closeSync(log);
    return this;
  }

  async online(): Promise<this> {
    await until(`${this.name} is online`, async () => (await this.farm.node(this.name))?.online).catch(
      (cause: unknown) => {
        throw new Error(`${this.name} did not come online:\n${this.log}`, { cause });
      },
    );
    return this;
  }

  get log(): string {
    return readFileSync(this.logFile, 'utf8');
  }

  /** The stage of each attempt that has begun. */
  get spool(): string[] {
    const folder = join(this.folder, 'spool');
    return (existsSync(folder) ? readdirSync(folder) : []).flatMap((id) => {
      try {
        return (JSON.parse(readFileSync(join(folder, id, 'state.json'), 'utf8')) as { stage: string }).stage;
      } catch {
        return [];
      }
    });
  }

  async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.child?.kill(signal);
    await this.exited;
  }

  async destroy(): Promise<void> {
    await this.kill();
    await endLeftoverEngines(this.folder);
  }
}
