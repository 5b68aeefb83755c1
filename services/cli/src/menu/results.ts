import type { Command } from 'commander';
import type { AmendOptions, RegradeOptions } from '../commands/amend.js';
import { collect, commandOf } from './command.js';

export function addResultCommands(program: Command): void {
  commandOf(program, 'regrade <id>', 'score the saved attempts again, as a new revision')
    .option('--task <folder>', 'a new version of a task; only those given are regraded', collect)
    .option('--audits-only', 'run the audits again, and keep the grades')
    .option('--reason <text>', 'why; it is shown beside the result')
    .action(async (id: string, options: RegradeOptions) =>
      (await import('../commands/amend.js')).regrade(id, options),
    );

  const amend = program.command('amend').description('change the result of named trials, as a new revision');
  for (const [kind, description] of [
    ['intervention', 'record that a person helped, which taints the trials'],
    ['void', 'make the trials INVALID'],
    ['rerun', 'run the trials again, perhaps under changed settings'],
  ] as const) {
    const command = commandOf(amend, `${kind} <trials...>`, description)
      .requiredOption('--reason <text>', 'why; it is shown beside the result')
      .action(async (trials: string[], options: AmendOptions) =>
        (await import('../commands/amend.js')).amend(kind, trials, options),
      );
    if (kind === 'rerun') command.option('--changes <yaml>', "such as 'limits: {wall: 1h}'");
  }
}
