import { expect, test } from 'vitest';
import { EnergyMeter, NO_ENERGY } from '../../src/guard/energy.js';
import { telemetry } from './samples.js';

const card = (powerWatts, name = 'card') => ({ name, powerWatts, vramTotalBytes: 100 });
const chip = (powerWatts) => ({ name: 'chip', powerWatts, vramTotalBytes: null, powerIncludesCpu: true });

function newMeter(...gpus) {
  let nowMs = 0;
  const meter = new EnergyMeter(() => nowMs);
  const after = (seconds, ...reading) => {
    nowMs += seconds * 1000;
    meter.observe(telemetry({ gpus: reading }));
  };
  after(0, ...gpus);
  return { open: () => meter.open(), after };
}

test('each reading counts for as long as it stood, over all cards and not the chip beside them', () => {
  const { open, after } = newMeter(card(100), card(50), chip(30));
  after(2, card(100), card(50), chip(30));
  const end = open();
  after(1, card(300), card(100), chip(30));
  after(3, card(10), card(10), chip(30));
  expect(end()).toEqual({ energyJoules: 150 + 3 * 400, energyScope: 'BOARD' });
});

test('attempts share the moments in which they overlap, so that no joule counts twice', () => {
  const { open, after } = newMeter(chip(30));
  const first = open();
  after(2, chip(60));
  const second = open();
  after(4, chip(30));
  expect(first()).toEqual({ energyJoules: 60 + 120, energyScope: 'PACKAGE' });
  after(1, chip(30));
  expect(second().energyJoules).toBe(120 + 30);
});

test("a turn's energy goes to the attempt that has it, and that between turns to all", () => {
  const { open, after } = newMeter(card(300));
  const first = open();
  const second = open();
  first.setTurn(true);
  after(2, card(40));
  first.setTurn(false);
  after(1, card(40));
  expect([first().energyJoules, second().energyJoules]).toEqual([600 + 20, 20]);
});

test.each([
  ['no GPU', [], 1, []],
  ['a sensor that says 0', [card(0)], 1, [card(0)]],
  ['a card without a sensor', [card(100), card(null)], 1, [card(100), card(null)]],
  ['a sensor that fails for a while', [card(100)], 1, [card(null)]],
  ['a card that goes missing, and leaves the chip', [card(100), chip(20)], 1, [chip(20)]],
  ['a long gap between readings', [card(100)], 11, [card(100)]],
])('%s gives no energy', (_, first, seconds, second) => {
  const { open, after } = newMeter(...first);
  const end = open();
  after(seconds, ...second);
  after(1, ...first);
  after(1, ...first);
  expect(end()).toEqual(NO_ENERGY);
});
