import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError } from '#libs/core/spec';

/** For a secret that the farm gives only once. `--out` may replace only a file that `read` takes. */
export async function requireRoomFor(
  file: string,
  kind: string,
  read: (file: string) => Promise<unknown>,
): Promise<void> {
  await access(dirname(file), constants.W_OK).catch(() => {
    throw InputError.of('--out', `cannot write in ${dirname(file)}`);
  });
  if (!existsSync(file)) return;
  await read(file).catch(() => {
    throw InputError.of('--out', `${file} exists, and is not a ${kind}`);
  });
}
