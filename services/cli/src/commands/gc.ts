import { sumOf } from '#libs/collections';
import { collectCache } from '#libs/programs';
import { age, parseValue } from '#libs/spec';
import { cacheFolder } from '#libs/system';
import type { Output } from '../menu/command.js';
import { printResult, table } from '../terminal.js';

export interface GcOptions extends Output {
  olderThan: string;
  dryRun?: boolean;
}

function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 1024 ** 2)} MiB`;
}

export async function gc(options: GcOptions): Promise<void> {
  const [cache, dryRun] = [cacheFolder(), options.dryRun ?? false];
  const removed = await collectCache(
    cache,
    Date.now() - parseValue(age, options.olderThan, '--older-than'),
    dryRun,
  );
  const bytes = sumOf(removed, (entry) => entry.bytes);
  const rows = removed.map((entry) => [entry.path, mebibytes(entry.bytes)]);
  printResult(
    options,
    { cache, dryRun, removed, bytes },
    rows.length > 0
      ? `${table([cache, 'size'], rows)}\n${dryRun ? 'Would remove' : 'Removed'} ${mebibytes(bytes)}.`
      : `Nothing in ${cache} has been unused for ${options.olderThan}.`,
  );
}
