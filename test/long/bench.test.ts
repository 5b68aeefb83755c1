import { expect, test } from 'vitest';
import { builtFile, exec } from '#libs/host/system';

const bench = (...args) => exec(process.execPath, [builtFile('bench/src/main.js'), ...args]);

test.each([
  ...['idle', 'memory', 'slot', 'harbor', 'fleet', 'stream', 'wire'],
  ...['transcript', 'viewers', 'opening', 'load', 'report'],
  ...['overlap', 'overlap-varied', 'overlap-cache'],
  ...['dependencies', 'repository', 'checked', 'speed'],
  ...['weights', 'queries', 'leaderboard', 'bootstrap', 'simulation', 'placement', 'stopping', 'endurance'],
])(
  'the benchmark gives figures for a small share of its row %s',
  async (row) => {
    const { stdout } = await bench(row, '--share', '0.01');
    expect(stdout).toMatch(new RegExp(`${row} +│[^│]+│ -?[\\d.,]+ \\w+ `));
    expect(stdout).not.toMatch(/NaN|∞/);
  },
  600_000,
);

test('the benchmark refuses a row that it does not have', () =>
  expect(bench('slots')).rejects.toThrow(/Allowed choices are idle, memory/));
