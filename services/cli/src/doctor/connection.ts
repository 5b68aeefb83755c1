import { ApiError, findFarm } from '#libs/client/http';
import type { MachineCheck } from '#libs/runner/guard';
import type { JoinFile } from '#libs/core/protocol';
import { findRemoteFarm, messageOf } from '#libs/host/system';
import { fetchNodes } from '../commands/nodes.js';
import { connect } from '../connect.js';
import { describeFullDisks } from '../stack/disks.js';
import { unhealthyServices } from '../stack/health.js';
import { readFarmSettings } from '../stack/home.js';
import { logFileOf } from '../stack/launch.js';
import { findRunningProcess, readPlan } from '../stack/records.js';

const TOLERATED_CLOCK_OFFSET_MS = 5000;
const name = 'connection';

/** Offsets from the farm's clock, by machine. */
function checkClocks(offsetsMs: [string, number][]): MachineCheck {
  const wrong = offsetsMs
    .filter(([, ms]) => Math.abs(ms) > TOLERATED_CLOCK_OFFSET_MS)
    .map(
      ([whose, ms]) =>
        `${whose} is ${Math.round(Math.abs(ms) / 1000)} s ${ms > 0 ? 'ahead of' : 'behind'} the farm`,
    );
  if (wrong.length === 0)
    return { name: 'clock', level: 'ok', detail: "no node's clock differs from the farm's" };
  const mend =
    'Switch on network time: `timedatectl set-ntp true`. Durations and limits are right all the same, but the times of day that attempts show are not.';
  return { name: 'clock', level: 'warning', detail: wrong.join('; '), mend };
}

export async function checkJoinedFarm(joinFile: JoinFile): Promise<MachineCheck[]> {
  try {
    const { address, namespace, clockOffsetMs } = await findFarm(joinFile);
    const { buildGateTarget, connectToTemporal } = await import('#activities/shared/workers');
    await (await connectToTemporal(buildGateTarget(address, namespace, joinFile.tls))).close();
    return [
      { name, level: 'ok', detail: `the API and Temporal answer at ${address}` },
      checkClocks([['this machine', clockOffsetMs]]),
    ];
  } catch (error) {
    const mend =
      error instanceof ApiError && error.status === null
        ? `On the farm's machine, run \`trialfarm up --listen HOST\`, and open port ${joinFile.port} in its firewall.`
        : "Run `trialfarm doctor` on the farm's machine.";
    return [{ name, level: 'failed', detail: messageOf(error), mend }];
  }
}

async function checkHome(): Promise<MachineCheck | null> {
  const [settings, plan] = await Promise.all([readFarmSettings(), readPlan()]);
  if (!settings || !plan || !(await findRunningProcess('supervisor'))) {
    const mend = 'Start it with `trialfarm up`, or check a join file with --join.';
    return { name, level: 'warning', detail: 'no farm is running in this home', mend };
  }
  const full = await describeFullDisks();
  if (full.length > 0)
    return { name, level: 'failed', detail: full.join(' '), mend: '`trialfarm gc` frees some.' };
  const unhealthy = await unhealthyServices(plan, settings);
  if (unhealthy.length === 0) return null;
  const mend = `Read ${unhealthy.map(logFileOf).join(' and ')}, then run \`trialfarm up\`.`;
  return { name, level: 'failed', detail: `no answer from ${unhealthy.join(', ')}`, mend };
}

/** The farm that the other commands would use. */
export async function checkFarm(): Promise<MachineCheck[]> {
  const problem = findRemoteFarm() ? null : await checkHome();
  if (problem) return [problem];
  try {
    const online = (await fetchNodes(await connect())).filter((node) => node.online);
    return [
      {
        name,
        level: 'ok',
        detail: `the farm answers; nodes online: ${online.map((node) => node.name).join(', ') || 'none'}`,
      },
      checkClocks(online.map((node) => [`node ${node.name}`, node.clockOffsetMs ?? 0])),
    ];
  } catch (error) {
    return [
      {
        name,
        level: 'failed',
        detail: messageOf(error),
        mend: 'Check TRIALFARM_URL and TRIALFARM_TOKEN, or run `trialfarm login` again.',
      },
    ];
  }
}
