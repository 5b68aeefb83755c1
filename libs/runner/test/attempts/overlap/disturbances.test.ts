import { expect, test } from 'vitest';
import { BackgroundWatch } from '../../../src/attempts/overlap/background.js';
import { estimateContendedMs } from '../../../src/attempts/overlap/contention.js';
import { QuietDecodes } from '../../../src/attempts/overlap/decoding.js';
import { Governor } from '../../../src/attempts/overlap/governor.js';

// A second in tools on two full cores. The attempt's two threads got one of them, and its neighbour the other.
const SHARED = {
  ms: 1000,
  toolMs: 1000,
  cores: 2,
  machineCpuMs: 2000,
  ownCpuMs: 1000,
  neighbourCpuMs: 1000,
  waitRatio: 1,
};

test.each([
  ['a neighbour takes half of the cores', {}, 500],
  ['the system counts no waits', { waitRatio: null, ownCpuMs: 500, neighbourCpuMs: 1500 }, 500],
  ['its one thread has a core to itself', { waitRatio: 0 }, 0],
  ['its own threads wait for each other', { ownCpuMs: 2000, neighbourCpuMs: 0, waitRatio: 7 }, 0],
  ['another program takes the other core', { neighbourCpuMs: 0 }, 0],
  ['cores are idle', { cores: 16 }, 0],
  ['it waits for the model', { toolMs: 0 }, 0],
  ['it sleeps', { ownCpuMs: 0 }, 0],
  ['it works for a moment only', { ownCpuMs: 100, neighbourCpuMs: 1900 }, 100],
])('where %s, tools lose what they would have had alone', (_, more, lostMs) => {
  expect(estimateContendedMs({ ...SHARED, ...more })).toBeCloseTo(lostMs);
});

test('replies beside busy tools are compared with quiet ones of like depth', () => {
  const quiet = new QuietDecodes();
  const decode = (depthTokens, ms, neighbourCores = 2) => ({ depthTokens, tokens: 100, ms, neighbourCores });
  for (const one of [decode(2000, 1000, 0), decode(30_000, 2000, 0), decode(2000, 9000)]) quiet.add(one);
  const compare = (...decodes) => Object.values(quiet.compare(decodes));
  expect(compare(decode(2500, 1300), decode(31_000, 2100))).toEqual([400, 0]);
  expect(compare(decode(2500, 1030), decode(2500, 970), decode(2500, 5000, 0))).toEqual([0, 0]);
  expect(compare(decode(15_000, 1500))).toEqual([0, 0]);
  expect(compare(decode(60_000, 3000))).toEqual([0, 3000]);
});

/** Each step is a sample: `q` queued, `r` a request in flight, `t` in tools, and then the processes. `ask` is a request. */
function watchBackground(steps, cpuMs = 0) {
  const watch = new BackgroundWatch();
  for (const step of steps.split(' ')) {
    const [state, ...pids] = step;
    if (step === 'ask') watch.noteRequest();
    else
      watch.add({
        ms: 250,
        queuedMs: state === 'q' ? 250 : 0,
        cpuMs,
        pids: pids.map(Number),
        sinceRequestMs: state === 't' ? 250 : 0,
      });
  }
  return watch.gainedMs;
}

test.each([
  ['a job ends during the wait', 't12 ask q12 q12 q1 q1', 500],
  ['a job lives through the wait, and the agent waits for it', 't12 ask q12 q12 r12 t12 t1 ask', 500],
  ['each request has a process of its own', 't1 ask q12 q12 r12 t1 ask q13 q13 r13 t1 ask', 0],
  ['a server lives until the agent ends', 't12 ask q12 q12 r12 t12 t1', 0],
])('where %s, the gain in time is known', (_, steps, gainedMs) => {
  expect(watchBackground(steps)).toBe(gainedMs);
});

test('a job that computes during a wait gains that time', () => {
  expect(watchBackground('t1 ask q1 q1 r1', 240)).toBe(500);
});

test('a node overlaps less after a disturbed attempt, and is ever slower to try more again', () => {
  const governor = new Governor(3);
  const countCalmToRise = () => {
    let count = 0;
    for (const { limit } = governor; governor.limit === limit; count++) governor.noteUndisturbed();
    return count;
  };
  for (const overlap of [3, 3, 3]) governor.noteDisturbed(overlap);
  expect([governor.limit, countCalmToRise(), governor.limit]).toEqual([2, 8, 3]);
  governor.noteDisturbed(2);
  governor.noteDisturbed(1);
  expect([governor.limit, countCalmToRise(), governor.limit]).toEqual([1, 16, 2]);
});
