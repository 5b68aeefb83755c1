// Runs the rendered chart's pods in Podman, with the settings that a kubelet would give their containers.

import assert from 'node:assert/strict';
import { chmodSync, chownSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until, writeFiles } from '#rig';
import { expand } from './kubelet.js';

/** Kubernetes gives each pod with `hostUsers: false` such a range of the machine's ids. */
const ID_MAP = '0:1048576:65536';

/** It fails at a setting that it does not know, so that none is passed over. */
function toSecurityFlags({ securityContext: ofPod, hostUsers }, { securityContext: own }) {
  const { runAsUser, runAsGroup, fsGroup, runAsNonRoot, fsGroupChangePolicy, ...rest } = { ...ofPod, ...own };
  const known = {
    'readOnlyRootFilesystem true': ['--read-only', '--read-only-tmpfs=false', '--tmpfs=/dev/shm:size=64m'],
    'allowPrivilegeEscalation false': ['--security-opt=no-new-privileges'],
    'capabilities {"drop":["ALL"]}': ['--cap-drop=all'],
    'privileged true': ['--privileged'],
    'procMount "Unmasked"': ['--security-opt=unmask=ALL'],
    'seccompProfile {"type":"RuntimeDefault"}': [],
    'seccompProfile {"type":"Unconfined"}': ['--security-opt=seccomp=unconfined'],
    'appArmorProfile {"type":"Unconfined"}': ['--security-opt=apparmor=unconfined'],
  };
  const settings = Object.entries(rest).map(([key, value]) => `${key} ${JSON.stringify(value)}`);
  for (const setting of settings) assert.ok(known[setting], setting);
  assert.deepEqual([runAsNonRoot, fsGroupChangePolicy], [true, 'OnRootMismatch']);
  return [
    ...[`--user=${runAsUser}:${runAsGroup}`, `--group-add=${fsGroup}`, '--passwd=false'],
    ...(hostUsers === false ? [`--uidmap=${ID_MAP}`, `--gidmap=${ID_MAP}`] : []),
    ...settings.flatMap((setting) => known[setting]),
  ];
}

/** Pods share the machine's network, and they and their services are at 127.0.0.1. A volume is a folder. */
export class PodmanPods {
  constructor(podman, objects, folder) {
    Object.assign(this, { podman, objects, folder });
    mkdirSync(folder, { recursive: true });
  }

  find(kind, name) {
    return this.objects.find((object) => object.kind === kind && object.metadata.name === name);
  }

  readSecret(name) {
    const { data } = this.find('Secret', name);
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
  }

  /** As under `fsGroup`, it belongs to root and that group, which new files inherit. */
  mount(pod, spec, { name, mountPath }) {
    const { configMap, secret, emptyDir } = spec.volumes?.find((volume) => volume.name === name) ?? {};
    const folder = join(this.folder, pod, name);
    mkdirSync(folder, { recursive: true });
    chownSync(folder, 0, spec.securityContext.fsGroup);
    chmodSync(folder, emptyDir ? 0o2777 : 0o2775);
    if (configMap) writeFiles(folder, this.find('ConfigMap', configMap.name).data);
    if (secret) {
      const data = this.readSecret(secret.secretName);
      const items = secret.items ?? Object.keys(data).map((key) => ({ key, path: key }));
      writeFiles(folder, Object.fromEntries(items.map(({ key, path }) => [path, data[key]])));
    }
    const options = [configMap || secret ? 'ro' : 'rw', ...(spec.hostUsers === false ? ['idmap'] : [])];
    return `--volume=${folder}:${mountPath}:${options.join()}`;
  }

  /** The arguments of `podman run`. */
  describe(pod, spec, container) {
    const env = {};
    for (const { name, value = '', valueFrom: { secretKeyRef: secret, fieldRef } = {} } of container.env) {
      const given = fieldRef ? pod : expand(value, env).replace(/^0\.0\.0\.0$/, '127.0.0.1');
      env[name] = secret ? this.readSecret(secret.name)[secret.key] : given;
    }
    const services = this.objects.filter(({ kind }) => kind === 'Service');
    return [
      ...['--pull=never', '--network=host', `--hostname=${pod}`, '--pids-limit=-1'],
      ...toSecurityFlags(spec, container),
      ...services.map(({ metadata }) => `--add-host=${metadata.name}:127.0.0.1`),
      ...Object.entries(env).map(([name, value]) => `--env=${name}=${value}`),
      ...(container.volumeMounts ?? []).map((mount) => this.mount(pod, spec, mount)),
      `--entrypoint=${JSON.stringify(container.command)}`,
      container.image,
      ...container.args.map((word) => expand(word, env)),
    ];
  }

  /** Starts the pod of a Deployment, StatefulSet or Job. Its container has the pod's name. */
  async start({ metadata, spec: { template } }) {
    const pod = `${metadata.name}-0`;
    const { spec } = template;
    for (const init of spec.initContainers ?? [])
      await until(`${init.name} succeeds`, async () => {
        await this.podman('run', '--rm', ...this.describe(pod, spec, init));
        return true;
      });
    await this.podman(
      'run',
      '--detach',
      '--replace',
      `--name=${pod}`,
      '--log-driver=k8s-file',
      `--log-opt=path=${join(this.folder, `${pod}.log`)}`,
      ...this.describe(pod, spec, spec.containers[0]),
    );
    return pod;
  }

  readLog(pod) {
    return readFileSync(join(this.folder, `${pod}.log`), 'utf8');
  }
}
