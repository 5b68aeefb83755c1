// Temporal's development server has no authentication, and opens seven ports. On Linux it gets a network of its own, so
// that no other user of the machine can reach them. The farm reaches it through `temporal-front.ts`, by mutual TLS.

import getPort from 'get-port';
import { builtFile, LOOPBACK } from '#libs/host/system';
import { findTemporalFiles } from './environment.js';
import type { FarmSettings } from './farm-settings.js';
import { type Command, FIRST_INHERITED_FD } from './launch.js';
import { temporalCommand } from './stores.js';
import type { FrontOrder } from './temporal-front.js';

// Temporal takes the shell's place, so it is the process that the farm watches. It ends if its front fails.
const WITH_FRONT = `
node=$1 front=$2 order=$3; shift 3
("$node" --max-semi-space-size=1 "$front" $$ "$order" || kill $$) &
exec "$@" 3>&- 4>&- 5>&-`;

/** `bubblewrap` is null on macOS, which has no private networks. */
export async function privateTemporalCommand(
  program: string,
  bubblewrap: string | null,
  { ports }: FarmSettings,
): Promise<Command> {
  const inner = { frontend: await getPort(), ui: await getPort(), metrics: await getPort() };
  const doors = [
    { outer: ports.temporal, port: inner.frontend, protocol: 'h2' },
    { outer: ports.temporalUi, port: inner.ui, protocol: 'http/1.1' },
    { outer: ports.temporalMetrics, port: inner.metrics, protocol: 'http/1.1' },
  ] as const;
  const order: FrontOrder = {
    ...findTemporalFiles(),
    doors: doors.map(({ port, protocol }, index) => ({ fd: FIRST_INHERITED_FD + index, port, protocol })),
  };
  const { argv, env } = await temporalCommand(program, LOOPBACK, inner);
  const front = [
    process.execPath,
    builtFile('services/cli/src/stack/temporal-front.js'),
    JSON.stringify(order),
  ];
  const infoFd = FIRST_INHERITED_FD + doors.length;
  const isolation = bubblewrap
    ? [bubblewrap, '--unshare-net', '--dev-bind', '/', '/', '--info-fd', `${infoFd}`]
    : [];
  return {
    argv: [...isolation, '/bin/sh', '-c', WITH_FRONT, 'sh', ...front, ...argv],
    env,
    ports: doors.map(({ outer }) => outer),
    namesChild: bubblewrap !== null,
  };
}
