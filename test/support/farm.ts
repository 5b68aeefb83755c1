import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect } from 'vitest';
import { endProcess, identify, removeFolder } from '#libs/system';
import { addressesOf } from '../../services/cli/src/stack/home.js';
import { CLI } from './cli.js';
import { newFolder, writeFiles } from './files.js';
import { until } from './until.js';

export const HEARTBEAT_MS = 6000;

const TRIALS = `query ($id: ID!, $revision: Int) { experiment(id: $id) { trials(first: 1000, revision: $revision) { nodes {
  id model agent variant task repetition status statusReason
  attempts {
    id node scored superseded scripted startedAt endedAt ending cause exitCode grade turns promptTokens completionTokens ignoredFiles
    rewards rounds { stage feedback grade } checks { name passed reason } findings { code severity message } artifacts { name sha256 bytes url }
  } } } } }`;

/** A real farm in a home of its own, driven as a user would: through the command and the API. */
export class Farm {
  folder = newFolder();
  home = join(this.folder, 'home');
  env;
  /** The nodes that a test has started itself. */
  others = [];

  constructor(env = {}, moreTimeouts = {}) {
    const timeouts = { heartbeatMs: HEARTBEAT_MS, pollMs: 5000, retryPauseMs: 50, ...moreTimeouts };
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(npm_|TRIALFARM_(URL|TOKEN)$)/.test(name),
    );
    this.env = {
      ...Object.fromEntries(inherited),
      TRIALFARM_HOME: this.home,
      TRIALFARM_CONTAINER_BIN: 'none',
      TRIALFARM_TIMEOUTS: JSON.stringify(timeouts),
      ...env,
    };
  }

  cli(args, env = {}) {
    return new Promise((resolve) => {
      execFile(
        process.execPath,
        [CLI, ...args],
        { cwd: this.folder, env: { ...this.env, ...env } },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  async succeed(...args) {
    const { code, stdout, stderr } = await this.cli(args);
    expect(code, stderr).toBe(0);
    return stdout;
  }

  write(files) {
    writeFiles(this.folder, files);
  }

  /** Writes an inline task as a folder. */
  writeTask(folder, { files }) {
    writeFiles(join(this.folder, folder), files);
  }

  async up(node) {
    if (node) this.write({ 'node.yaml': JSON.stringify({ name: 'main', hardware: 'test', ...node }) });
    await this.succeed('up', ...(node ? ['--config', 'node.yaml'] : []));
  }

  async destroy() {
    await Promise.all(this.others.map((node) => node.destroy()));
    await this.succeed('down');
    await removeFolder(this.folder);
  }

  async status() {
    return JSON.parse(await this.succeed('status', '--json'));
  }

  get settings() {
    return JSON.parse(readFileSync(join(this.home, 'farm.json'), 'utf8'));
  }

  get addresses() {
    return addressesOf(this.settings);
  }

  pidOf(service) {
    return JSON.parse(readFileSync(join(this.home, 'run', `${service}.json`), 'utf8')).pid;
  }

  enginePid(node = 'main') {
    return JSON.parse(readFileSync(join(this.home, 'nodes', node, 'engine.json'), 'utf8')).leader.pid;
  }

  async kill(...services) {
    const victims = services.map((service) => identify(this.pidOf(service)));
    await Promise.all(victims.map((victim) => endProcess(victim, 'SIGKILL')));
  }

  async post(query, variables = {}, token = this.settings.token) {
    const response = await fetch(this.addresses.graphqlUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` },
      body: JSON.stringify({ query, variables }),
    });
    return { status: response.status, ...(await response.json()) };
  }

  async graphql(query, variables) {
    const { data, errors } = await this.post(query, variables);
    if (errors) throw new Error(JSON.stringify(errors));
    return data;
  }

  async sql(text, values) {
    const client = new pg.Client(this.addresses.database);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  async submit(spec) {
    const data = await this.graphql('mutation ($spec: JSON!) { submitExperiment(spec: $spec) { id } }', {
      spec,
    });
    return data.submitExperiment.id;
  }

  async experiment(
    id,
    fields = 'state stateReason finished counts { planned accepted rejected invalid errored skipped }',
  ) {
    return (await this.graphql(`query ($id: ID!) { experiment(id: $id) { ${fields} } }`, { id })).experiment;
  }

  async node(name) {
    const { nodes } = await this.graphql('{ nodes { name online running paused warmModels } }');
    return byKey(nodes, 'name')[name];
  }

  async trials(id, revision) {
    return (await this.graphql(TRIALS, { id, revision })).experiment.trials.nodes;
  }

  /** Waits for the experiment's end, and gives its trials. */
  async finish(id, timeoutMs) {
    await until(`${id} is finished`, async () => (await this.experiment(id, 'finished')).finished, timeoutMs);
    return this.trials(id);
  }

  async run(spec) {
    return this.finish(await this.submit(spec));
  }
}

/** Downloads an artifact without a token, and checks it against its size and checksum. */
export async function download(attempt, name) {
  const artifact = attempt.artifacts.find((candidate) => candidate.name === name);
  const bytes = Buffer.from(await (await fetch(artifact.url)).arrayBuffer());
  expect({ bytes: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') }).toEqual({
    bytes: artifact.bytes,
    sha256: artifact.sha256,
  });
  return bytes.toString();
}

/** Each trial has exactly one scored attempt, and every artifact verifies. */
export async function expectWhole(trials) {
  for (const { attempts } of trials) {
    expect(attempts.filter(({ scored }) => scored)).toHaveLength(1);
    for (const attempt of attempts) for (const { name } of attempt.artifacts) await download(attempt, name);
  }
}

export async function wireOf(attempt) {
  return (await download(attempt, 'wire.jsonl'))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function byKey(trials, key) {
  return Object.fromEntries(trials.map((trial) => [trial[key], trial]));
}

/** Such as `ACCEPTED: ENGINE_FAULT, EXITED PASS`. */
export function outline({ status, attempts }) {
  const parts = attempts.map(({ ending, grade, findings }) =>
    [ending, grade, ...findings.map(({ code }) => code)].filter(Boolean).join(' '),
  );
  return `${status}: ${parts.join(', ')}`;
}

export function outlines(trials, key) {
  return Object.fromEntries(trials.map((trial) => [trial[key], outline(trial)]));
}
