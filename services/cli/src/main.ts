#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import type { UpOptions } from './commands/up.js';
import { note } from './terminal.js';

interface Output {
  json?: boolean;
}

// Under root, Postgres and the sandbox run as another user, who must be able to read what we install.
process.umask(0o022);

// Each command is imported when it runs, so that none pays for loading the others.
const { version } = createRequire(import.meta.url)('trialfarm/package.json') as { version: string };
const program = new Command('trialfarm')
  .description('A benchmark farm for coding agents on local models.')
  .version(version)
  .exitOverride();

function command(usage: string, description: string, parent: Command = program): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--json', 'print the result as one JSON value');
}

command('up', 'start the farm in the background, and return when it is healthy')
  .option('--config <file>', 'the node file (default: node.yaml in the home)')
  .option('--no-node', 'start no node on this machine')
  .action(async (options: UpOptions & Output) => {
    await (await import('./commands/up.js')).up(options);
    await (await import('./commands/status.js')).status(options);
  });

command('down', 'stop the farm, and keep its data').action(async (options: Output) =>
  (await import('./commands/down.js')).down(options),
);

command('status', "print the farm's addresses, token and processes").action(async (options: Output) =>
  (await import('./commands/status.js')).status(options),
);

program
  .command('node')
  .description('run a node in the foreground, for the farm of this home')
  .requiredOption('--config <file>', 'the node file')
  .action(async (options: { config: string }) => (await import('./commands/node.js')).node(options));

command('submit <file>', "upload an experiment's tasks, submit it, and print its id").action(
  async (file: string, options: Output) => (await import('./commands/submit.js')).submit(file, options),
);

command('run <file>', 'submit an experiment, show its progress, and print its matrix').action(
  async (file: string, options: Output) => (await import('./commands/run.js')).run(file, options),
);

command('watch <id>', "show an experiment's progress, then its matrix").action(
  async (id: string, options: Output) => (await import('./commands/watch.js')).watch(id, options),
);

for (const [verb, description] of [
  ['pause', 'let running attempts finish, and start no more'],
  ['resume', 'go on with a paused experiment'],
  ['cancel', 'stop running attempts, and skip the remaining trials'],
] as const) {
  command(`${verb} <id>`, description).action(async (id: string, options: Output) =>
    (await import('./commands/steer.js')).steer(verb, id, options),
  );
}

command(
  'push <folder>',
  'store a task, so that a spec sent to the API can name it',
  program.command('task').description('work with tasks'),
).action(async (folder: string, options: Output) =>
  (await import('./commands/submit.js')).pushTask(folder, options),
);

program
  .command('quickstart')
  .description('start the farm, and run the bundled experiment on scripted models')
  .action(async () => (await import('./commands/quickstart.js')).quickstart());

try {
  await program.parseAsync();
} catch (error) {
  const { name, message } = error as Error;
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    note(message);
    process.exitCode = name === 'InputError' ? 2 : 1;
  }
  if (process.exitCode !== 0 && process.argv.includes('--json'))
    console.log(JSON.stringify({ error: message }));
}
