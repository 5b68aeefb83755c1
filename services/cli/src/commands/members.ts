import { fields } from '#libs/client/graphql';
import { existsSync } from 'node:fs';
import { type ApiError, NodeClient, type UserClient } from '#libs/client/http';
import { invitationSchema, REFUSALS } from '#libs/core/protocol';
import { InputError, parseValue } from '#libs/core/spec';
import { LOOPBACK, userPath, writeJsonDurably } from '#libs/host/system';
import { connect } from '../connect.js';
import { readJoinFile } from '../node-file.js';
import { requireRoomFor } from '../out-file.js';
import { note, printResult } from '../terminal.js';

export interface InviteOptions {
  out: string;
  roles: string;
  address?: string;
  ifMissing?: boolean;
  json?: boolean;
}

/** It is taken to be good while the farm cannot be asked. */
async function isStillGood(file: string, name: string, { farm }: UserClient): Promise<boolean> {
  const known = existsSync(file) ? await readJoinFile(file) : null;
  if (known?.name !== name) return false;
  return new NodeClient({ ...farm, token: known.token }).greet().then(
    () => true,
    (error: ApiError) => error.status !== REFUSALS.unknownToken,
  );
}

export async function invite(name: string, options: InviteOptions): Promise<void> {
  const asked = { name, roles: options.roles.split(/[\s,]+/), host: options.address };
  const invitation = parseValue(invitationSchema, asked, 'invite');
  const file = userPath(options.out);
  // Before the farm is asked, since a new invitation voids the last.
  await requireRoomFor(file, 'join file', readJoinFile);
  const client = await connect();
  if (options.ifMissing && (await isStillGood(file, name, client)))
    return printResult(options, { name, file }, `${file} is there already.`);
  const joinFile = await client.invite(invitation);
  await writeJsonDurably(file, joinFile);

  const { hosts, port, roles } = joinFile;
  if (!invitation.host && hosts.join() === LOOPBACK)
    note(
      'The farm listens only on loopback. For another machine, run `trialfarm up --listen HOST` and invite it again.',
    );
  printResult(
    options,
    { name, file, hosts, port, roles },
    `Wrote ${file}. It holds the node's keys, so copy it privately. On that machine, with "name: ${name}" in node.yaml:\n  trialfarm node --config node.yaml --join FILE`,
  );
}

const DONE = {
  drain: 'finishes its running attempts, and starts no more',
  resume: 'takes work again',
  revoke: 'is revoked',
};

export async function steerNode(
  verb: keyof typeof DONE,
  name: string,
  options: { json?: boolean },
): Promise<void> {
  const client = await connect();
  const { nodes } = await client.graphql.query({ nodes: { name: true } });
  const names = nodes.map((node) => node.name);
  if (!names.includes(name))
    throw InputError.of(name, `there is no such node; the farm has ${names.join(', ') || 'none'}`);
  const mutation = `${verb}Node` as const;
  const asked = { __args: { name }, ...fields('name', 'drained', 'revoked', 'running') };
  const { [mutation]: result } = await client.graphql.mutation({ [mutation]: asked } as Record<
    typeof mutation,
    typeof asked
  >);
  printResult(options, result, `Node ${name} ${DONE[verb]}.`);
}
