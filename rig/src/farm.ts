import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { type Client, createClient, fields, postOperation } from '#libs/client/graphql';
import { readSettings, temporalSettings } from '#libs/host/settings';
import { builtFile, readTemporalTarget, removeFolder, type TemporalTarget } from '#libs/host/system';
import { environmentOf } from '../../services/cli/src/stack/environment.js';
import type { FarmSettings } from '../../services/cli/src/stack/farm-settings.js';
import { type Addresses, addressesOf } from '../../services/cli/src/stack/home.js';
import { type Files, newFolder, writeFiles } from './files.js';

export const CLI = builtFile('services/cli/src/main.js');

export interface Ran {
  code: number | string;
  stdout: string;
  stderr: string;
}

interface Answer<Data> {
  status: number;
  data: Data;
  errors?: unknown[];
}

interface Places {
  /** Where its commands run. */
  folder: string;
  home: string;
  /** The command's main file, for a farm of another version. */
  program: string;
}

interface NodeState {
  name: string;
  online: boolean;
}

/** A real farm in a home of its own, driven as a user would: through the command and the API. */
export class LocalFarm {
  readonly folder: string;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly program: string;
  /** The nodes that were started beside it. */
  readonly others: { destroy(): Promise<void> }[] = [];

  constructor(
    env: NodeJS.ProcessEnv = {},
    { folder = newFolder(), home = join(folder, 'home'), program = CLI }: Partial<Places> = {},
  ) {
    this.folder = folder;
    this.home = home;
    this.program = program;
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(npm_|TRIALFARM_(URL|TOKEN)$)/.test(name),
    );
    this.env = {
      ...Object.fromEntries(inherited),
      TRIALFARM_HOME: this.home,
      TRIALFARM_CONTAINER_BIN: 'none',
      ...env,
    };
  }

  cli(args: string[], env: NodeJS.ProcessEnv = {}): Promise<Ran> {
    return new Promise((resolve) => {
      execFile(
        process.execPath,
        [this.program, ...args],
        { cwd: this.folder, env: { ...this.env, ...env } },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  async succeed(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.cli(args);
    if (code !== 0) throw new Error(`trialfarm ${args.join(' ')} exited with ${code}: ${stderr}`);
    return stdout;
  }

  write(files: Files): void {
    writeFiles(this.folder, files);
  }

  /** Writes an inline task as a folder. */
  writeTask(folder: string, { files }: { files: Files }): void {
    writeFiles(join(this.folder, folder), files);
  }

  async up(node?: object, ...flags: string[]): Promise<void> {
    if (node) this.write({ 'node.yaml': JSON.stringify({ name: 'main', hardware: 'test', ...node }) });
    await this.succeed('up', ...(node ? ['--config', 'node.yaml'] : []), ...flags);
  }

  async destroy(): Promise<void> {
    await Promise.all(this.others.map((node) => node.destroy()));
    await this.succeed('down');
    await removeFolder(this.folder);
  }

  get settings(): FarmSettings {
    return JSON.parse(readFileSync(join(this.home, 'farm.json'), 'utf8')) as FarmSettings;
  }

  get addresses(): Addresses {
    return addressesOf(this.settings);
  }

  /** The variables by which its services know their stores. */
  get storeVariables(): NodeJS.ProcessEnv {
    return environmentOf(this.settings, this.home);
  }

  get temporal(): TemporalTarget {
    return readTemporalTarget(readSettings(temporalSettings, this.storeVariables));
  }

  pidOf(service: string): number {
    return (JSON.parse(readFileSync(join(this.home, 'run', `${service}.json`), 'utf8')) as { pid: number })
      .pid;
  }

  async post<Data>(
    query: string,
    variables: object = {},
    token: string = this.settings.token,
  ): Promise<Answer<Data>> {
    const response = await fetch(this.addresses.graphqlUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` },
      body: JSON.stringify({ query, variables }),
    });
    return { status: response.status, ...((await response.json()) as Omit<Answer<Data>, 'status'>) };
  }

  get client(): Client {
    return createClient({ url: this.addresses.api, token: this.settings.token });
  }

  /** For a query as text, as the manual has them. */
  graphql<Data>(query: string, variables?: Record<string, unknown>): Promise<Data> {
    return postOperation({ url: this.addresses.api, token: this.settings.token }, { query, variables });
  }

  async sql<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const client = new pg.Client(this.addresses.database);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows as Row[];
  }

  async submit(spec: object): Promise<string> {
    return (await this.client.mutation({ submitExperiment: { __args: { spec }, id: true } })).submitExperiment
      .id;
  }

  async experiment<Data>(
    id: string,
    selection: string = 'state stateReason finished counts { planned accepted rejected invalid errored skipped }',
  ): Promise<Data> {
    const query = `query ($id: ID!) { experiment(id: $id) { ${selection} } }`;
    return (await this.graphql<{ experiment: Data }>(query, { id })).experiment;
  }

  async node(name: string): Promise<NodeState | undefined> {
    const { nodes } = await this.client.query({
      nodes: fields('name', 'online', 'running', 'paused', 'warmModels'),
    });
    return nodes.find((node) => node.name === name);
  }
}
