// Runs inside a sandbox, so that it sees owners as they are there, and follows no link outside. The build bundles it
// into one file. It ends by printing the archive's length, or why it failed, on standard error.

import { text } from 'node:stream/consumers';
import type { Order } from '../order.js';
import { requireOnlyFiles } from './other-state.js';
import { restore } from './restore.js';
import { save } from './save.js';

async function perform(order: Order): Promise<void> {
  if (order.action === 'settle') return requireOnlyFiles();
  if (order.action === 'restore') return restore(process.stdin);
  process.stderr.write(`\n${await save(order, await text(process.stdin), process.stdout)}`);
}

perform(JSON.parse(process.argv[2] ?? '') as Order).catch((error: Error) =>
  process.stderr.write(`\n${error.message}`, () => process.exit(1)),
);
