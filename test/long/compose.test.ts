// Docker Compose runs docker/compose.yaml in Podman. The images are stand-ins, one with conda-forge's Prometheus.

import { spawn } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { condaEnvironment, findProgram, PROGRAMS } from '#libs/host/programs';
import { cacheFolder, exec, isRoot, packageRoot } from '#libs/host/system';
import { BASE_IMAGE, findPodman, quietly, until } from '#rig';
import { buildImage } from '../support/base-images.js';
import { Farm } from '../support/farm.js';
import { writeGrafanaStandIn } from '../support/grafana.js';

const farm = new Farm();
afterAll(() => farm.destroy());

async function buildStandIns(podman) {
  const { services } = parse(readFileSync(join(packageRoot, 'docker/compose.yaml'), 'utf8'));
  const folder = join(farm.folder, 'images');
  const prometheus = await findProgram(PROGRAMS.prometheus, { cache: cacheFolder(), progress: quietly });
  cpSync(prometheus, join(folder, 'prometheus'));
  await buildImage(podman, services.prometheus.image, folder, [
    `FROM ${BASE_IMAGE}`,
    'COPY prometheus /bin/prometheus',
    'ENTRYPOINT ["/bin/prometheus"]',
  ]);
  cpSync(process.execPath, join(folder, 'node'));
  writeGrafanaStandIn(folder);
  await buildImage(podman, services.grafana.image, folder, [
    `FROM ${BASE_IMAGE}`,
    `COPY node ${process.execPath}`,
    'COPY bin/grafana /run.sh',
    'ENTRYPOINT ["/run.sh"]',
  ]);
}

test(
  'the command from `monitoring` starts both, closed to strangers, also after a kill',
  { timeout: 600_000 },
  async ({ skip }) => {
    skip(!isRoot(), 'A rootless engine maps the owner to another user');
    const { podman, env } = await findPodman(join(farm.folder, 'podman'));
    await buildStandIns(podman);
    await farm.succeed('up', '--no-node');
    const socket = join(farm.folder, 'podman.sock');
    const service = spawn(
      env.TRIALFARM_CONTAINER_BIN,
      ['system', 'service', '--time=0', `unix://${socket}`],
      {
        env: { ...process.env, ...env },
        stdio: 'ignore',
      },
    );
    onTestFinished(async () => {
      await podman('rm', '--all', '--force', '--time=0');
      service.kill();
    });
    await until('Podman listens', () => existsSync(socket));

    const { command, grafanaUrl } = JSON.parse(await farm.succeed('monitoring', '--json'));
    const prefix = await condaEnvironment('docker-compose=5.5.1', cacheFolder(), quietly);
    const compose = () =>
      exec(join(prefix, 'bin/docker-compose'), [...command.slice(2), '--pull=never'], {
        env: { HOME: farm.folder, DOCKER_HOST: `unix://${socket}` },
      });
    const headers = { authorization: `Basic ${btoa(`trialfarm:${farm.settings.readOnlyToken}`)}` };
    const read = async (url) => (await fetch(url, { headers })).json();
    const query = `${farm.addresses.prometheusUrl}/api/v1/query?query=trialfarm_nodes_online`;
    await compose();
    await until('Prometheus has scraped the farm', async () => (await read(query)).data.result.length);
    const given = await until('Grafana answers', async () => (await read(grafanaUrl)).env);
    const inside = ['exec', 'trialfarm-monitoring-grafana-1', 'cat'];
    expect(JSON.parse(await podman(...inside, given.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH)).uid).toBe(
      'trialfarm',
    );
    for (const url of [query, grafanaUrl]) expect((await fetch(url)).status).toBe(401);

    await podman('kill', 'trialfarm-monitoring-grafana-1');
    expect(existsSync(given.GF_SERVER_SOCKET)).toBe(true);
    await compose();
    await until('Grafana answers again', async () => (await read(grafanaUrl)).env);
  },
);
