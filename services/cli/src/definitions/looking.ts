import { type Command, Option } from 'commander';
import type { Arm } from '#libs/core/spec';
import type { CatOptions } from '../commands/cat.js';
import type { CompareOptions } from '../commands/compare.js';
import type { ListOptions } from '../commands/list.js';
import type { OpenOptions } from '../commands/open.js';
import type { ShowOptions } from '../commands/show.js';
import type { TrialsOptions } from '../commands/trials.js';
import type { WhyOptions } from '../commands/why.js';
import { collect, commandOf, type Output, parseCount } from './command.js';
import { revisionOf } from './results.js';

export interface PageOptions extends Output {
  limit?: number;
  all?: boolean;
  after?: string;
}

export interface NameOptions extends Partial<Arm> {
  task?: string;
}

const ATTEMPT = ['--attempt <number>', 'from 1 (default: the one that gave the status)', parseCount] as const;

function withPaging(command: Command): Command {
  return command
    .option(
      '--limit <number>',
      'at most this many (default: a screenful in a terminal, or else all)',
      parseCount,
    )
    .addOption(new Option('--all', 'all of them, in a terminal too').conflicts('limit'))
    .option('--after <id>', 'begin after this whole id');
}

function withNames(command: Command): Command {
  return command
    .option('--model <name>', "only this model's trials")
    .option('--agent <name>', "only this agent's trials")
    .option('--variant <name>', "only this variant's trials")
    .option('--task <name>', "only this task's trials");
}

export function addLookingCommands(program: Command): void {
  const reading = (usage: string, description: string): Command =>
    commandOf(program, usage, description).option('--revision <number>', 'default: the newest', revisionOf);

  commandOf(
    program,
    'open [id]',
    'open the console in a browser, signed in; at an experiment or a trial, if one is given',
  )
    .option('--print', 'start no browser, but print an address that signs one in; --json does so too')
    .action(async (id: string | undefined, options: OpenOptions) =>
      (await import('../commands/open.js')).open(id, options),
    );

  withPaging(
    commandOf(program, 'list [text]', 'list experiments, newest first; or those with the text in a name')
      .option('--state <state>', 'preflight, running, paused, completed, cancelled or failed')
      .option('--model <name>', 'only those with a model of this name or id')
      .option('--agent <name>', 'only those with an agent of this name or kind'),
  ).action(async (text: string | undefined, options: ListOptions) =>
    (await import('../commands/list.js')).list(text, options),
  );

  withPaging(
    withNames(reading('trials <id>', "list an experiment's trials, with the cause of each failure"))
      .option('--status <status>', 'pending, running, accepted, rejected, invalid, errored or skipped')
      .option('--finding <code>', 'only trials with this finding'),
  ).action(async (id: string, options: TrialsOptions) =>
    (await import('../commands/trials.js')).listTrials(id, options),
  );

  reading('show <id>', "show an experiment's result, or a trial with its tests, findings and transcript")
    .option('--rows <factors>', "for an experiment: the matrix's rows, as in a report", collect)
    .option('--columns <factors>', "for an experiment: the matrix's columns", collect)
    .option(...ATTEMPT)
    .option('--full', 'for a trial: cut nothing from the transcript')
    .option('--no-transcript', 'for a trial: leave the transcript out')
    .action(async (id: string, options: ShowOptions) =>
      (await import('../commands/show.js')).show(id, options),
    );

  reading('cat <trial> [name]', "print one of a trial's artifacts, or without a name list them")
    .option(...ATTEMPT)
    .action(async (trial: string, name: string | undefined, options: CatOptions) =>
      (await import('../commands/cat.js')).cat(trial, name, options),
    );

  withNames(reading('why <id>', 'group the trials that are not accepted by their cause, largest first'))
    .option('--examples <number>', 'trials to name for each cause (default: 3)', parseCount)
    .action(async (id: string, options: WhyOptions) => (await import('../commands/why.js')).why(id, options));

  commandOf(
    program,
    'compare <arms...>',
    'compare two arms task by task, baseline first: ID ARM ARM, or ID/ARM ID/ARM, or ID if it has two',
  )
    .option('--all', 'list every task (default: the 15 that each arm wins by most)')
    .option('--measure <measure>', 'accepted, core, visible, tests or check:NAME (default: accepted)')
    .option('--within-wall <time>', 'count only what ended within this time, such as 10m')
    .option(
      '--may-differ <what>',
      'also pair trials whose `hardware` or `tools` differ; may be repeated',
      collect,
    )
    .action(async (words: string[], options: CompareOptions) =>
      (await import('../commands/compare.js')).compare(words, options),
    );
}
