import { readFile, stat } from 'node:fs/promises';
import { decodeText, InputError, MAX_YAML_BYTES, parseYaml } from '#libs/spec';
import { errorCode, messageOf } from '#libs/system';

/** Reads a small text file of the user's. `shownAs` names it in errors. */
export async function readTextFile(path: string, shownAs: string): Promise<string> {
  const stats = await stat(path).catch((error: unknown) => {
    throw InputError.of(shownAs, errorCode(error) === 'ENOENT' ? 'no such file' : messageOf(error));
  });
  if (stats.isDirectory()) throw InputError.of(shownAs, 'is a folder, not a file');
  if (stats.size > MAX_YAML_BYTES) throw InputError.of(shownAs, 'is over the limit of 1 MiB');
  const bytes = await readFile(path).catch((error: unknown) => {
    throw InputError.of(shownAs, messageOf(error));
  });
  return decodeText(bytes, shownAs);
}

export async function readYamlFile(path: string, shownAs: string): Promise<unknown> {
  return parseYaml(await readTextFile(path, shownAs), shownAs);
}
