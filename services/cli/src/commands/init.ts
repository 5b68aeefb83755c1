import { existsSync } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  discoverEngines,
  type FoundEngine,
  listDefaultModelFolders,
  listEngineDevices,
} from '#libs/engines/drivers';
import type { Room } from '#libs/engines/memory';
import { detectHardware, findRoom, listMeasuredDevices, sampleMachine } from '#libs/runner/machine';
import { adviseOverlap } from '#libs/scheduling/placement';
import { engineSchema, InputError, nodeName, parseValue } from '#libs/core/spec';
import { cacheFolder, homeFolder, makeStateFolder, userPath } from '#libs/host/system';
import { chooseModels } from '../init/choose.js';
import { experimentText, nodeText } from '../init/first-files.js';
import { takeNamedModels } from '../init/named.js';
import { summarise } from '../init/summary.js';
import { isFirstNodeFile, machineName } from '../node-file.js';
import { inHome } from '../stack/home.js';
import { printResult } from '../terminal.js';

export interface InitOptions {
  name?: string;
  config?: string;
  out: string;
  models?: string[];
  model?: string[];
  force?: boolean;
  json?: boolean;
}

async function wouldLoseEdits(file: string, text: string): Promise<boolean> {
  return existsSync(file) && (await readFile(file, 'utf8')) !== text && !(await isFirstNodeFile(file));
}

async function requireFolder(given: string): Promise<string> {
  const folder = userPath(given);
  if ((await stat(folder).catch(() => null))?.isDirectory()) return folder;
  throw InputError.of('--models', `there is no folder ${folder}`);
}

/** The node installs llama.cpp where it is missing. */
function withLlama(found: FoundEngine[]): { engines: FoundEngine[]; llama: string } {
  const llama = found.find(({ engine }) => engine.kind === 'llama.cpp');
  if (llama) return { engines: found, llama: llama.name };
  return {
    engines: [{ name: 'llama', engine: { kind: 'llama.cpp' }, models: [] }, ...found],
    llama: 'llama',
  };
}

/** As llama.cpp sees it, if that is installed. */
async function measureRoom(): Promise<Room | null> {
  const llama = parseValue(engineSchema, { kind: 'llama.cpp' }, 'engine');
  const devices = await listEngineDevices(llama, cacheFolder(), process.env).catch(() => null);
  const { telemetry } = await sampleMachine(process.cwd());
  return findRoom(devices?.length ? devices : listMeasuredDevices(telemetry.gpus), telemetry);
}

export async function init(options: InitOptions): Promise<void> {
  const name = parseValue(nodeName, options.name ?? machineName(), '--name');
  const usual = listDefaultModelFolders(process.env);
  const folders = [...(await Promise.all((options.models ?? []).map(requireFolder))), ...usual.ggufFolders];
  const [hardware, room, found] = await Promise.all([
    detectHardware(),
    measureRoom(),
    discoverEngines({ ...usual, ggufFolders: folders }),
  ]);
  const { engines, llama } = withLlama(found);
  const choice = await (options.model
    ? takeNamedModels(options.model, engines, llama, room)
    : chooseModels(engines, llama, room));
  const nodeFile = options.config === undefined ? inHome('node.yaml') : userPath(options.config);
  const experimentFile = userPath(options.out);
  if (nodeFile === experimentFile) throw InputError.of('--out', 'is also the node file');
  const files = [
    [nodeFile, nodeText(name, hardware, engines)],
    [experimentFile, experimentText(choice, engines)],
  ] as const;
  for (const [file, text] of files) {
    if (!options.force && (await wouldLoseEdits(file, text)))
      throw InputError.of(
        file,
        'exists; replace it with --force, or name other files with --config and --out',
      );
  }
  await makeStateFolder(homeFolder());
  for (const [file, text] of files) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
  }

  const largestOverlap = Math.min(...choice.models.map((model) => model.largestOverlap ?? 1));
  const overlapAdvice = adviseOverlap({ name }, largestOverlap, null);
  const lines = [
    ...summarise({ hardware, room, engines, folders, overlapAdvice }, choice),
    `Node file   ${nodeFile}`,
    `Experiment  ${experimentFile}`,
    `Next: \`trialfarm up${options.config === undefined ? '' : ` --config ${options.config}`}\`, and then \`trialfarm run ${options.out}\`.`,
  ];
  printResult(
    options,
    { nodeFile, experimentFile, hardware, engines, ...choice, overlapAdvice },
    lines.join('\n'),
  );
}
