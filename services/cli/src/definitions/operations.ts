import { Argument, type Command } from 'commander';
import type { GcOptions } from '../commands/gc.js';
import type { TokenOptions } from '../commands/tokens.js';
import { commandOf, type Output } from './command.js';

const SERVICES = ['api', 'controller', 'postgres', 'minio', 'temporal'] as const;

export function addOperationCommands(program: Command): void {
  commandOf(
    program,
    'backup <folder>',
    'copy the ledger and the artifacts to a folder, or bring one up to date',
  ).action(async (folder: string, options: Output) =>
    (await import('../commands/backup.js')).backup(folder, options),
  );

  commandOf(program, 'restore <folder>', 'fill an empty home from a backup').action(
    async (folder: string, options: Output) =>
      (await import('../commands/backup.js')).restore(folder, options),
  );

  commandOf(program, 'gc', 'remove unused agents, toolchains and weights from the cache; never evidence')
    .option('--older-than <time>', 'how long they must have been unused', '30d')
    .option('--dry-run', 'only list them')
    .action(async (options: GcOptions) => (await import('../commands/gc.js')).gc(options));

  commandOf(
    program,
    'monitoring',
    'write the settings of Prometheus and Grafana, and print how to start them',
  ).action(async (options: Output) => (await import('../commands/monitoring.js')).monitoring(options));

  const token = program.command('token').description("manage the API's tokens");
  commandOf(token, 'create <name>', 'make a token, and print it once')
    .option('--read-only', 'it changes nothing, and sees no hidden test or reference')
    .option('--out <file>', "write it to a file for `login`, with the farm's addresses and authority")
    .action(async (name: string, options: TokenOptions) =>
      (await import('../commands/tokens.js')).createToken(name, options),
    );
  commandOf(token, 'list', 'list the tokens that were made').action(async (options: Output) =>
    (await import('../commands/tokens.js')).listTokens(options),
  );
  commandOf(token, 'revoke <name>', 'void a token').action(async (name: string, options: Output) =>
    (await import('../commands/tokens.js')).revokeToken(name, options),
  );

  commandOf(
    program,
    'login <file>',
    'trust another farm and use it from now on, by the file from `token create --out`',
  )
    .option('--address <url>', "how this machine reaches the farm's API (default: the file's addresses)")
    .action(async (file: string, options: Output & { address?: string }) =>
      (await import('../commands/login.js')).login(file, options),
    );
  commandOf(program, 'logout', 'forget that farm and its token').action(async (options: Output) =>
    (await import('../commands/login.js')).logout(options),
  );

  program
    .command('serve')
    .description('run one service in the foreground, as a container does')
    .addArgument(new Argument('<service>').choices(SERVICES))
    .action(async (name: (typeof SERVICES)[number]) => (await import('../commands/serve.js')).serve(name));

  program
    .command('migrate')
    .description('bring the ledger at TRIALFARM_DATABASE_URL up to date')
    .action(async () => (await import('../commands/serve.js')).migrate());
}
