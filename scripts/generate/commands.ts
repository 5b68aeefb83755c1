// The source of docs/reference/commands.md.

import type { Command, Option } from 'commander';
import { buildProgram } from '../../services/cli/src/definitions/program.js';
import { anchorOf, code, renderPage, renderTable } from './markdown.js';

const INTRODUCTION = `The exit code is 0 for done, 1 for failed, and 2 for bad usage or input. \`run\` and \`watch\` exit 1 if
the experiment was cancelled, or has no accepted or rejected trial. \`leak-scan\` exits 3 if it found no leak, but could
not search everything.

An id [may be shortened](../guides/find-the-cause.md#name-an-experiment-or-a-trial). A closed pipe ends a command quietly,
with the exit code that it had so far, or with 141 if the pipe was standard error.

With \`--json\`, standard output is one JSON value. On failure that value is \`{"error": "..."}\`.`;

function listCommands(command: Command): Command[] {
  return command.commands.flatMap((child) => (child.commands.length > 0 ? listCommands(child) : child));
}

function nameOf(command: Command): string {
  return command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function toSentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

function renderOption({ flags, description, mandatory, defaultValue }: Option): string[] {
  const note = mandatory ? ' (required)' : defaultValue ? ` (default: ${code(defaultValue)})` : '';
  return [code(flags), toSentence(description + note)];
}

function renderCommand(command: Command): string[] {
  const options = command.options.filter(({ long }) => long !== '--json');
  const usage = [
    `trialfarm ${nameOf(command)}`,
    command.usage().replace('[options]', '').trim(),
    options.length > 0 && '[options]',
    options.length < command.options.length && '[--json]',
  ];
  return [
    `## ${nameOf(command)}`,
    code(usage.filter(Boolean).join(' ')),
    toSentence(command.description()),
    ...command.registeredArguments.flatMap((argument) =>
      argument.argChoices
        ? `The ${argument.name()} is one of ${argument.argChoices.map(code).join(', ')}.`
        : [],
    ),
    ...(options.length > 0 ? [renderTable(['Option', 'Meaning'], options.map(renderOption))] : []),
  ];
}

export function renderCommands(): string {
  const commands = listCommands(buildProgram());
  return renderPage('Commands', 'services/cli/src/definitions', [
    commands.map((command) => `[${code(nameOf(command))}](#${anchorOf(nameOf(command))})`).join(', '),
    INTRODUCTION,
    ...commands.flatMap(renderCommand),
  ]);
}
