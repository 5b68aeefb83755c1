import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { type ForeignTrial, readHarborTrial, readTerminalBench, rowsOf } from '#libs/interop';
import { InputError, Problems } from '#libs/spec';
import { userPath } from '#libs/system';
import { readJsonFile } from '#libs/tasks';

function readAt(path: string): Promise<unknown> {
  return readJsonFile(userPath(path), path);
}

async function harborTrialsIn(folder: string): Promise<ForeignTrial[]> {
  const problems = new Problems();
  const trials: ForeignTrial[] = [];
  // A folder of jobs has a result.json for each job too, beside a job.log.
  const found = (await glob(['*/result.json', '*/*/result.json'], { cwd: userPath(folder) }))
    .sort()
    .map((path) => join(folder, path));
  const isTrial = (file: string): boolean =>
    /__[^/]*$/.test(basename(dirname(file))) && !existsSync(userPath(join(dirname(file), 'job.log')));
  for (const file of found.filter(isTrial)) {
    const trial = await problems.collect(async () => readHarborTrial(await readAt(file), file));
    if (trial) trials.push(trial);
  }
  return problems.orThrow(trials);
}

/** A Harbor job or a Terminal-Bench run, by its folder or its main file, as JSON Lines. Null for any other file. */
export async function readForeignResults(given: string): Promise<{ name: string; content: string } | null> {
  const isFolder = statSync(userPath(given), { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder && !(/^results?\.json$/.test(basename(given)) && existsSync(userPath(given)))) return null;
  const folder = isFolder ? given : dirname(given);
  const [results, run] = [join(folder, 'results.json'), join(folder, 'run_metadata.json')];
  // A file of this name that is not one JSON value holds JSON Lines.
  const whole = existsSync(userPath(results))
    ? await readAt(results).catch((error: unknown) => (isFolder ? Promise.reject(error as Error) : null))
    : null;
  const trials =
    whole instanceof Object && 'results' in whole
      ? readTerminalBench(whole, existsSync(userPath(run)) ? await readAt(run) : null, results)
      : await harborTrialsIn(folder);
  if (trials.length > 0) return { name: basename(userPath(folder)), content: rowsOf(trials) };
  if (!isFolder) return null;
  throw InputError.of(given, "is a folder with neither Harbor's trials nor Terminal-Bench's results.json");
}
