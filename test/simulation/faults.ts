// What strikes a farm as a whole. `network.ts` has what befalls single messages.

import * as store from '#libs/store/ledger';

export const PATIENCE_MS = 15_000;

/** One in `oneIn` outlasts the patience. */
const drawAbsenceMs = ({ network }, oneIn) =>
  network.between(1, oneIn) === 1
    ? network.between(PATIENCE_MS, 3 * PATIENCE_MS)
    : network.between(100, 2000);
const drawOutageMs = ({ network }) => network.between(100, network.pick([500, 500, 500, 500, 2000, 8000]));
const drawJumpMs = ({ network }) =>
  network.pick([-1, 1]) * network.pick([15_000, 3_600_000, 30 * 86_400_000]);
const pickNode = ({ network, nodes }) => network.pick(nodes);

export const FAULTS = {
  'node crash': (farm) => pickNode(farm).crash(drawAbsenceMs(farm, 12)),
  partition(farm) {
    const { name } = pickNode(farm);
    const ms = drawAbsenceMs(farm, 5);
    for (const end of farm.network.pick([['api'], ['temporal'], ['api', 'temporal'], ['api', 'temporal']]))
      farm.network.cut(`${name} to ${end}`, ms);
  },
  'service crash'(farm) {
    const service = farm.network.pick(['controller', 'api', 'postgres', 'temporal']);
    const ms = drawOutageMs(farm);
    farm.network.cut(service, ms);
    if (service === 'controller') void farm.clock.sleep(ms).then(() => farm.reconcile());
  },
  'lost workflows'({ temporal, network }) {
    const share = network.pick([10, 10, 10, 100]);
    for (const id of temporal.ids) if (network.between(1, 100) <= share) temporal.terminate(id);
  },
  'clock jump'(farm) {
    const whose = farm.network.pick([['node'], ['services'], ['postgres'], ['services', 'postgres']]);
    const ms = drawJumpMs(farm);
    if (whose.includes('node')) pickNode(farm).clockOffsetMs += ms;
    else for (const clock of whose) farm.offsetsMs[clock] += ms;
  },
};

/** What a user does meanwhile. These are no faults. */
export async function steer(farm, open) {
  const { ledger, network, clock, dispatcher } = farm;
  const id = network.pick(open);
  const { name } = pickNode(farm);
  const order = (kind) =>
    farm.work(() => store.steerExperiment(ledger, id, kind)).then(() => dispatcher.wakeExperiment(id));
  const drain = (isDrained) => farm.work(() => store.drainNode(ledger, name, isDrained));
  const act = network.pick(['pause', 'pause', 'drain', 'drain', 'drain', 'cancel']);
  await (act === 'drain' ? drain(true) : order(act === 'pause' ? 'PAUSED' : 'CANCELLED'));
  await clock.sleep(network.between(100, 8000));
  await (act === 'drain' ? drain(false) : order('RESUMED'));
}
