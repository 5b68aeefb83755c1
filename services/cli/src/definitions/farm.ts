import { type Command, Option } from 'commander';
import type { InitOptions } from '../commands/init.js';
import type { NodeFiles } from '../commands/node.js';
import type { UpOptions } from '../commands/up.js';
import { collect, commandOf, type Output } from './command.js';

export function addFarmCommands(program: Command): void {
  commandOf(program, 'init', 'find engines and models, and write a node file and a first experiment')
    .option('--name <name>', "the node's name (default: this machine's)")
    .option('--config <file>', 'the node file to write (default: node.yaml in the home)')
    .option('--out <file>', 'the experiment to write', 'first-experiment.yaml')
    .option('--models <folder>', 'look for GGUF files in this folder too; may be repeated', collect)
    .option(
      '--model <id>',
      'use this model: one of this machine, hf:OWNER/REPO:QUANT, or scripted; may be repeated',
      collect,
    )
    .option('--force', 'replace files that exist')
    .action(async (options: InitOptions) => (await import('../commands/init.js')).init(options));

  commandOf(program, 'doctor', 'check sandbox, engines, disk, clock and connection, and say how to mend each')
    .option('--config <file>', 'the node file (default: the one that `up` uses)')
    .option('--join <file>', 'check the connection with this join file')
    .action(async (options: Partial<NodeFiles> & Output) =>
      (await import('../commands/doctor.js')).doctor(options),
    );

  commandOf(program, 'up', 'start the farm in the background, and return when it is healthy')
    .option('--config <file>', 'the node file (default: node.yaml in the home)')
    .option('--no-node', 'start no node on this machine')
    .option('--listen <host>', 'let other machines in at this address, from now on; 0.0.0.0 for all')
    .option('--allow-host <name>', 'a further name by which the farm is reached; may be repeated', collect)
    .option(
      '--tls-cert <file>',
      "with --listen: your certificate and its chain, in PEM (default: one from the farm's authority)",
    )
    .option('--tls-key <file>', "that certificate's key")
    .addOption(
      new Option('--plain-http', 'with --listen: speak no TLS, behind a proxy or a VPN').conflicts([
        'tlsCert',
        'tlsKey',
      ]),
    )
    .option('--grafana', 'run Prometheus and an installed Grafana too, from now on')
    .option('--no-grafana', 'stop doing so')
    .action(async (options: UpOptions & Output) => {
      await (await import('../commands/up.js')).up(options);
      await (await import('../commands/status.js')).status(options);
    });

  commandOf(program, 'down', 'stop the farm, and keep its data').action(async (options: Output) =>
    (await import('../commands/down.js')).down(options),
  );

  commandOf(program, 'status', "print the farm's addresses, token and processes").action(
    async (options: Output) => (await import('../commands/status.js')).status(options),
  );
}
