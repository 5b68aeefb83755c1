import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { readSettings, temporalSettings } from '#libs/host/settings';
import { endProcess, identify } from '#libs/host/system';
import { LocalFarm, until } from '#rig';
import { Dispatcher } from '#workflows/client';

export const HEARTBEAT_MS = 6000;

const TRIALS = `query ($id: ID!, $revision: Int) { experiment(id: $id) { trials(first: 1000, revision: $revision) { nodes {
  id model agent variant task repetition status statusReason reusedFrom stopped
  attempts {
    id node scored superseded scripted startedAt endedAt ending cause exitCode grade turns promptTokens completionTokens ignoredFiles
    rewards rounds { stage feedback grade } checks { name passed reason } findings { code severity message } artifacts { name sha256 bytes url }
  } } } } }`;

/** With short timeouts. */
export class Farm extends LocalFarm {
  constructor(env = {}, moreTimeouts = {}, places = {}) {
    const timeouts = { heartbeatMs: HEARTBEAT_MS, pollMs: 5000, retryPauseMs: 50, ...moreTimeouts };
    super({ TRIALFARM_TIMEOUTS: JSON.stringify(timeouts), ...env }, places);
  }

  async status() {
    return JSON.parse(await this.succeed('status', '--json'));
  }

  /** The answer of the Temporal UI's own API, in the farm's namespace. */
  askTemporalUi(path) {
    const headers = { authorization: `Bearer ${this.settings.token}` };
    return fetch(`${this.addresses.guardedUiUrl}/api/v1/namespaces/default/${path}`, { headers });
  }

  openDispatcher() {
    return new Dispatcher(readSettings(temporalSettings, this.storeVariables));
  }

  enginePid(node = 'main') {
    return JSON.parse(readFileSync(join(this.home, 'nodes', node, 'engine.json'), 'utf8')).leader.pid;
  }

  async kill(...services) {
    const victims = services.map((service) => identify(this.pidOf(service)));
    await Promise.all(victims.map((victim) => endProcess(victim, 'SIGKILL')));
  }

  async trials(id, revision) {
    return (await this.graphql(TRIALS, { id, revision })).experiment.trials.nodes;
  }

  /** Waits for the experiment's end, and gives its trials. */
  async finish(id, timeoutMs) {
    const isFinished = async () => (await this.experiment(id, 'finished')).finished;
    await until(`${id} is finished`, isFinished, timeoutMs, 400);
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
