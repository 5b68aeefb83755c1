import { note } from '../terminal.js';
import { submitFile } from './submit.js';
import { watch } from './watch.js';

export async function run(file: string, options: { json?: boolean }): Promise<void> {
  const id = await submitFile(file);
  note(`Submitted ${id}. Ctrl-C leaves it running; \`trialfarm watch ${id}\` returns to it.`);
  await watch(id, options);
}
