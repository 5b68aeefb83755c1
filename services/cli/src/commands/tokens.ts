import { connect } from '../connect.js';
import type { Output } from '../menu/command.js';
import { note, printResult, table } from '../terminal.js';

interface Token {
  name: string;
  readOnly: boolean;
  createdAt: string;
}

const FIELDS = 'name readOnly createdAt';

export async function createToken(name: string, options: Output & { readOnly?: boolean }): Promise<void> {
  const { made } = await (
    await connect()
  ).graphql<{ made: Token & { token: string } }>(
    `mutation ($name: String!, $readOnly: Boolean!) { made: createToken(name: $name, readOnly: $readOnly) { ${FIELDS} token } }`,
    { name, readOnly: options.readOnly ?? false },
  );
  note('Keep this token. It cannot be shown again.');
  printResult(options, made, made.token);
}

export async function listTokens(options: Output): Promise<void> {
  const { tokens } = await (await connect()).graphql<{ tokens: Token[] }>(`{ tokens { ${FIELDS} } }`);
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
  const { revoked } = await (
    await connect()
  ).graphql<{ revoked: Token }>(
    `mutation ($name: String!) { revoked: revokeToken(name: $name) { ${FIELDS} } }`,
    { name },
  );
  printResult(options, revoked, `The token "${name}" is revoked.`);
}
