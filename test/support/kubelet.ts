import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cacheFolder } from '#libs/host/system';
import { CLI, until, writeFiles } from '#rig';

export const MISSING_IMAGE = 'example.invalid/missing';
const VOLUMES = 8;

function pathOf({ metadata }) {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

export function expand(text, env) {
  return text.replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name ? (env[name] ?? whole) : '$'));
}

export async function passesProbe({ ports, readinessProbe: { httpGet, tcpSocket } }) {
  const named = (httpGet ?? tcpSocket).port;
  const port = ports.find(({ name }) => name === named)?.containerPort ?? named;
  if (httpGet) return (await fetch(`http://127.0.0.1:${port}${httpGet.path}`)).ok;
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  return socket.destroy();
}

/**
 * Runs each container of the pods that the scheduler gives its one node as a local process, with the pod's own command
 * and environment. Services and pods are at 127.0.0.1, and volumes are folders.
 */
export class Kubelet {
  pods = new Map();
  failures = [];

  /** `apiPort` is where pods reach the API server, and `imageEnv` is what an image would set. */
  constructor(cluster, apiPort, imageEnv) {
    Object.assign(this, { cluster, apiPort, imageEnv, folder: join(cluster.folder, 'kubelet') });
  }

  async start() {
    const capacity = { cpu: '64', memory: '256Gi', pods: '100', 'nvidia.com/gpu': '1' };
    await this.cluster.call('POST', '/api/v1/nodes', {
      metadata: { name: 'machine', labels: { gpu: 'test' } },
      status: { capacity, allocatable: capacity, conditions: [{ type: 'Ready', status: 'True' }] },
    });
    for (let index = 0; index < VOLUMES; index++) {
      const spec = {
        capacity: { storage: '1Ti' },
        accessModes: ['ReadWriteOnce'],
        hostPath: { path: '/unused' },
      };
      await this.cluster.call('POST', '/api/v1/persistentvolumes', {
        metadata: { name: `volume-${index}` },
        spec,
      });
    }
    this.syncing = (async () => {
      for (; !this.isStopping; await sleep(300))
        await this.sync().catch((error) => this.failures.push(error));
    })();
  }

  async sync() {
    for (const pod of (await this.cluster.call('GET', '/api/v1/pods?fieldSelector=spec.nodeName=machine'))
      .items) {
      const known = this.pods.get(pod.metadata.uid);
      if (pod.metadata.deletionTimestamp) {
        await this.end(known);
        await this.cluster.request('DELETE', `${pathOf(pod)}?gracePeriodSeconds=0`);
      } else if (!known) {
        const entry = { pod, isEnded: false };
        this.pods.set(pod.metadata.uid, entry);
        this.runPod(entry).catch((error) => this.failures.push(error));
      }
    }
  }

  setStatus({ pod }, status, state) {
    const { name, image } = pod.spec.containers[0];
    const containerStatuses = state && [
      { name, image, imageID: `${image}@sha256:0`, ready: false, restartCount: 0, state },
    ];
    return this.cluster.request('PATCH', `${pathOf(pod)}/status`, {
      status: { ...status, containerStatuses },
    });
  }

  async runPod(entry) {
    const { initContainers = [], containers, restartPolicy } = entry.pod.spec;
    const [container] = containers;
    if (container.image === MISSING_IMAGE)
      return this.setStatus(
        entry,
        {},
        { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling ${MISSING_IMAGE}` } },
      );
    for (const init of initContainers)
      while (!entry.isEnded && (await this.runContainer(entry, init)) !== 0) await sleep(3000);
    if (container.readinessProbe)
      void this.probe(entry, container).catch((error) => this.failures.push(error));
    while (!entry.isEnded) {
      const exitCode = await this.runContainer(entry, container);
      if (entry.isEnded || restartPolicy === 'Always') continue;
      entry.isEnded = true;
      await this.setStatus(
        entry,
        { phase: exitCode === 0 ? 'Succeeded' : 'Failed' },
        { terminated: { exitCode } },
      );
    }
  }

  async probe(entry, container) {
    await until(`${entry.pod.metadata.name} is ready`, () => entry.isEnded || passesProbe(container));
    const status = { phase: 'Running', podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] };
    if (!entry.isEnded) await this.setStatus(entry, status, { running: {} });
  }

  async mountsOf({ metadata, spec }, container) {
    const mounts = [];
    for (const { name, mountPath } of container.volumeMounts ?? []) {
      const { configMap, secret } = spec.volumes.find((volume) => volume.name === name);
      const folder = name === 'cache' ? cacheFolder() : join(this.folder, metadata.name, name);
      mkdirSync(folder, { recursive: true });
      const path = `/api/v1/namespaces/${metadata.namespace}/configmaps/${configMap?.name}`;
      if (configMap) writeFiles(folder, (await this.cluster.call('GET', path)).data);
      if (secret) {
        const data = await this.cluster.secret(metadata.namespace, secret.secretName);
        const items = secret.items ?? Object.keys(data).map((key) => ({ key, path: key }));
        writeFiles(folder, Object.fromEntries(items.map((item) => [item.path, data[item.key]])));
      }
      mounts.push([mountPath, folder]);
    }
    return mounts;
  }

  async runContainer(entry, container) {
    const { metadata, spec } = entry.pod;
    const mounts = await this.mountsOf(entry.pod, container);
    const services = (await this.cluster.call('GET', `/api/v1/namespaces/${metadata.namespace}/services`))
      .items;
    const hosts = new RegExp(
      `(^|[@/=])(${['0.0.0.0', ...services.map((one) => one.metadata.name)].join('|')})(?=:|$)`,
    );
    const here = (text) =>
      text.replace(hosts, '$1127.0.0.1').replace(/(?<=^|=)\/.*/, (path) => {
        const [inside, folder] = mounts.find(([mountPath]) => `${path}/`.startsWith(`${mountPath}/`)) ?? [
          '',
          '',
        ];
        return folder + path.slice(inside.length);
      });
    const env = {};
    for (const { name, value = '', valueFrom: { secretKeyRef: secret, fieldRef } = {} } of container.env ??
      []) {
      if (secret) env[name] = (await this.cluster.secret(metadata.namespace, secret.name))[secret.key];
      else
        env[name] = fieldRef
          ? metadata[fieldRef.fieldPath.replace('metadata.', '')]
          : here(expand(value, env));
    }
    if (spec.automountServiceAccountToken !== false)
      env.KUBECONFIG = this.cluster.kubeconfigFor(
        await this.cluster.tokenOf(metadata.namespace, spec.serviceAccountName),
        this.apiPort,
      );
    const command =
      container.command.join(' ') === 'tini -- trialfarm' ? [process.execPath, CLI] : container.command;
    const [file, ...args] = [...command, ...(container.args ?? []).map(here)].map((word) =>
      expand(word, env),
    );
    mkdirSync(join(this.folder, 'logs'), { recursive: true });
    const log = openSync(join(this.folder, 'logs', metadata.name), 'a');
    if (entry.isEnded) return null;
    entry.child = spawn(file, args, {
      cwd: '/',
      env: { ...this.imageEnv, ...env },
      stdio: ['ignore', log, log],
    });
    entry.exited = once(entry.child, 'exit');
    return (await entry.exited)[0] ?? 137;
  }

  running(component) {
    return [...this.pods.values()].findLast(
      ({ pod, isEnded }) => !isEnded && pod.metadata.labels['app.kubernetes.io/component'] === component,
    );
  }

  async end(entry, signal = 'SIGTERM') {
    if (entry) entry.isEnded = true;
    entry?.child?.kill(signal);
    await entry?.exited;
  }

  get logs() {
    const folder = join(this.folder, 'logs');
    const tails = readdirSync(folder).map(
      (name) => `--- ${name}\n${readFileSync(join(folder, name), 'utf8').slice(-1500)}`,
    );
    return [...this.failures, ...tails].join('\n');
  }

  async stop() {
    this.isStopping = true;
    await this.syncing;
    await Promise.all([...this.pods.values()].map((entry) => this.end(entry)));
  }
}
