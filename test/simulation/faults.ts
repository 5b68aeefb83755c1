// What strikes a farm as a whole. `network.ts` has what befalls single messages.

import * as store from '#libs/store/ledger';

export const PATIENCE_MS = 15_000;

/** Most are brief, or no work would get done between them. One in `oneIn` is within `longMs`. */
const drawOutageMs = ({ network }, oneIn, longMs) =>
  network.between(1, oneIn) === 1
    ? network.between(...longMs)
    : network.between(20, network.pick([200, 200, 200, 200, 200, 200, 500, 2000]));
const PAST_PATIENCE_MS = [PATIENCE_MS, 6 * PATIENCE_MS];
const drawJumpMs = ({ network }) =>
  network.pick([-1, 1]) * network.pick([15_000, 3_600_000, 30 * 86_400_000]);
const pickNode = ({ network, nodes }) => network.pick(nodes);

/** The longest time between two of a kind. */
export const FAULT_EVERY_MS = {
  'node crash': 3000,
  partition: 900,
  'service crash': 1100,
  'lost workflows': 8000,
  'clock jump': 1100,
};

export const FAULTS = {
  'node crash': (farm) => pickNode(farm).crash(drawOutageMs(farm, 40, PAST_PATIENCE_MS)),
  partition(farm) {
    const { name } = pickNode(farm);
    const ms = drawOutageMs(farm, 50, PAST_PATIENCE_MS);
    for (const end of farm.network.pick([['api'], ['temporal'], ['api', 'temporal'], ['api', 'temporal']]))
      farm.network.cut(`${name} to ${end}`, ms);
  },
  'service crash'(farm) {
    const service = farm.network.pick(['controller', 'api', 'postgres', 'temporal']);
    const ms = drawOutageMs(farm, 60, [2000, 8000]);
    farm.network.cut(service, ms);
    if (service === 'controller') void farm.clock.sleep(ms).then(() => farm.reconcile());
  },
  'lost workflows'({ temporal, network }) {
    const share = network.pick([10, 10, 10, 100]);
    for (const id of temporal.ids) if (network.between(1, 100) <= share) temporal.terminate(id);
  },
  'clock jump'(farm) {
    // The farm counts no silence across a jump of Postgres's clock, so many of those would keep its patience from running out.
    const choices =
      farm.network.between(1, 12) === 1
        ? [['postgres'], ['services', 'postgres']]
        : [['node'], ['node'], ['services']];
    const whose = farm.network.pick(choices);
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
