import { availableParallelism } from 'node:os';
import Table from 'cli-table3';
import { Argument, Command, InvalidArgumentError } from 'commander';
import type { Figure, Row } from './figure.js';
import { bootstrap } from './rows/bootstrap.js';
import { checked } from './rows/checked.js';
import { endurance } from './rows/endurance.js';
import { exercises } from './rows/exercises.js';
import { fleet } from './rows/fleet.js';
import { idle } from './rows/idle.js';
import { leaderboard } from './rows/leaderboard.js';
import { load, report } from './rows/load.js';
import { opening } from './rows/opening.js';
import { memory } from './rows/memory.js';
import { harbor, slot } from './rows/slot.js';
import { placement } from './rows/placement.js';
import { overlap, variedOverlap } from './rows/overlap.js';
import { overlapCache } from './rows/overlap-cache.js';
import { queries } from './rows/queries.js';
import { dependencies, repository } from './rows/real-size.js';
import { simulation } from './rows/simulation.js';
import { speed } from './rows/speed.js';
import { stopping } from './rows/stopping.js';
import { stream } from './rows/stream.js';
import { transcript } from './rows/transcript.js';
import { viewers } from './rows/viewers.js';
import { weights } from './rows/weights.js';
import { wire } from './rows/wire.js';

const ROWS: Record<string, Row> = {
  idle,
  memory,
  slot,
  harbor,
  overlap,
  'overlap-varied': variedOverlap,
  'overlap-cache': overlapCache,
  dependencies,
  repository,
  checked,
  exercises,
  fleet,
  stream,
  wire,
  transcript,
  viewers,
  weights,
  speed,
  opening,
  queries,
  load,
  report,
  leaderboard,
  bootstrap,
  simulation,
  placement,
  stopping,
  endurance,
};

function shareOf(text: string): number {
  const share = Number(text);
  if (share > 0 && share <= 1) return share;
  throw new InvalidArgumentError('Give a number above 0, and at most 1.');
}

function cellsOf({ what, value, spread = [], unit, atMost, atLeast }: Figure): string[] {
  const digits = (number: number): string =>
    number.toLocaleString('en', { maximumSignificantDigits: number >= 1 && number < 1.2 ? 4 : 3 });
  const target =
    atLeast === undefined
      ? atMost !== undefined && `at most ${digits(atMost)}`
      : `at least ${digits(atLeast)}`;
  return [
    what,
    `${digits(value)} ${unit ?? 'times'}`,
    spread.length > 1 ? `${digits(Math.min(...spread))} to ${digits(Math.max(...spread))}` : '',
    target
      ? `${target}: ${value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity) ? 'holds' : 'MISSED'}`
      : '',
  ];
}

const command = new Command('npm run bench --')
  .description(
    'Measures the farm on this machine, with scripted models but for the rows `speed` and `overlap-cache`. Run nothing else meanwhile.',
  )
  .addArgument(new Argument('[rows...]', 'which to run (default: all)').choices(Object.keys(ROWS)))
  .option('--share <share>', 'shrink the work for a quick look, in which the targets mean little', shareOf, 1)
  .parse();
const { share } = command.opts<{ share: number }>();

const table = new Table({
  head: ['Row', 'What', 'Measured', 'Spread', 'Target'],
  colWidths: [17, 62],
  wordWrap: true,
  style: { head: [], border: [], compact: true },
});
for (const [name, row] of Object.entries(ROWS)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  console.error(`Measuring ${name} ...`);
  try {
    const figures = await row((full, least = 1) => Math.max(least, Math.round(full * share)));
    for (const cells of figures.map(cellsOf)) {
      console.error(`  ${cells.filter(Boolean).join('; ')}`);
      table.push([name, ...cells]);
    }
  } catch (error) {
    console.error(error);
    table.push([name, 'It could not be measured.', '', '', '']);
    process.exitCode = 1;
  }
}
console.log(
  `Scripted models but for \`speed\` and \`overlap-cache\`, ${availableParallelism()} cores, Node.js ${process.versions.node}`,
);
console.log(table.toString());
