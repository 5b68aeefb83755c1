import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { endEnginesOf } from '../../libs/runner/src/load.js';
import { CLI } from './cli.js';
import { until } from './until.js';

/** One more `trialfarm node`. With a join file it has a home of its own, as on another machine. */
export class NodeProcess {
  child;
  exited;

  constructor(farm, spec, { joinFile, env = {}, wrapper = [] } = {}) {
    const { name } = spec;
    const home = joinFile ? join(farm.folder, `home-${name}`) : farm.home;
    const args = ['node', '--config', `${name}.yaml`, ...(joinFile ? ['--join', joinFile] : [])];
    Object.assign(this, { farm, name, folder: join(home, 'nodes', name) });
    this.logFile = join(farm.folder, `${name}.log`);
    this.env = { ...farm.env, TRIALFARM_HOME: home, ...env };
    this.argv = [...wrapper, process.execPath, CLI, ...args];
    farm.write({ [`${name}.yaml`]: JSON.stringify({ hardware: name, ...spec }) });
    farm.others.push(this);
  }

  start() {
    const log = openSync(this.logFile, 'a');
    const [file, ...args] = this.argv;
    this.child = spawn(file, args, { cwd: this.farm.folder, env: this.env, stdio: ['ignore', log, log] });
    this.exited = once(this.child, 'exit').then(([code]) => code);
    closeSync(log);
    return this;
  }

  async online() {
    await until(`${this.name} is online`, async () => (await this.farm.node(this.name)).online).catch(
      (cause) => {
        throw new Error(`${this.name} did not come online:\n${this.log}`, { cause });
      },
    );
    return this;
  }

  get log() {
    return readFileSync(this.logFile, 'utf8');
  }

  /** The stage of each attempt that has begun. */
  get spool() {
    const folder = join(this.folder, 'spool');
    return (existsSync(folder) ? readdirSync(folder) : []).flatMap((id) => {
      try {
        return JSON.parse(readFileSync(join(folder, id, 'state.json'), 'utf8')).stage;
      } catch {
        return [];
      }
    });
  }

  async kill(signal = 'SIGKILL') {
    this.child?.kill(signal);
    await this.exited;
  }

  async destroy() {
    await this.kill();
    await endEnginesOf(this.folder);
  }
}
