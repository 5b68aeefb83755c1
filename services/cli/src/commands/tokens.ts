import { fields } from '#libs/client/graphql';
import type { LoginFile } from '#libs/core/protocol';
import { LOOPBACK, userPath, writeJsonDurably } from '#libs/host/system';
import { connect } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { requireRoomFor } from '../out-file.js';
import { note, printResult, table } from '../terminal.js';
import { readLoginFile } from './login.js';

const TOKEN = fields('name', 'readOnly', 'createdAt');

export interface TokenOptions extends Output {
  readOnly?: boolean;
  out?: string;
}

export async function createToken(name: string, options: TokenOptions): Promise<void> {
  const file = options.out === undefined ? null : userPath(options.out);
  if (file) await requireRoomFor(file, 'login file', readLoginFile);
  const { graphql } = await connect();
  const { addresses } = await graphql.query({ addresses: fields('urls', 'ca') });
  const { createToken: made } = await graphql.mutation({
    createToken: { __args: { name, readOnly: options.readOnly ?? false }, ...TOKEN, token: true },
  });
  if (!file) {
    note('Keep this token. It cannot be shown again.');
    return printResult(options, made, made.token);
  }
  const { token, ...described } = made;
  await writeJsonDurably(file, { ...addresses, token } satisfies LoginFile);
  if (addresses.urls.every((url) => new URL(url).hostname === LOOPBACK))
    note(
      'The farm knows no address of its own but loopback. Another machine needs `up --listen HOST`, or `login --address URL`.',
    );
  printResult(
    options,
    { ...described, file, urls: addresses.urls },
    `Wrote ${file}. It holds the token, so copy it privately. On the other machine:\n  trialfarm login FILE`,
  );
}

export async function listTokens(options: Output): Promise<void> {
  const { tokens } = await (await connect()).graphql.query({ tokens: TOKEN });
  const rows = tokens.map(({ name, readOnly, createdAt }) => [
    name,
    readOnly ? 'read-only' : 'full',
    createdAt,
  ]);
  printResult(
    options,
    tokens,
    rows.length > 0 ? table(['token', 'access', 'made'], rows) : 'No token has been made.',
  );
}

export async function revokeToken(name: string, options: Output): Promise<void> {
  const { graphql } = await connect();
  const { revokeToken: revoked } = await graphql.mutation({ revokeToken: { __args: { name }, ...TOKEN } });
  printResult(options, revoked, `The token "${name}" is revoked.`);
}
