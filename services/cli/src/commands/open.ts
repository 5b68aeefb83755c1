import openInBrowser from 'open';
import type { UserClient } from '#libs/client/http';
import { isMac } from '#libs/host/system';
import { connect } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { resolveExperiment, resolveTrial } from '../ids.js';
import { note, printResult } from '../terminal.js';

export interface OpenOptions extends Output {
  print?: boolean;
}

/** Only a trial's id has a slash. */
async function findPath(client: UserClient, text: string | undefined): Promise<string> {
  if (text === undefined) return '/console/';
  const isTrial = text.includes('/');
  const id = await (isTrial ? resolveTrial : resolveExperiment)(client, text);
  return `/console/${isTrial ? 'trials' : 'experiments'}/${id.split('/').map(encodeURIComponent).join('/')}`;
}

/** Over SSH, for one, there is none. */
function hasDesktop(): boolean {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, SSH_CONNECTION } = process.env;
  return Boolean(BROWSER || DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME || (isMac && !SSH_CONNECTION));
}

export async function open(text: string | undefined, options: OpenOptions): Promise<void> {
  const client = await connect();
  const path = await findPath(client, text);
  const isPrinted = Boolean(options.print || options.json) || !hasDesktop();
  const { signInUrl } = await client.graphql.query({ signInUrl: { __args: { path, sameUser: !isPrinted } } });
  const url = new URL(path, signInUrl).href;
  if (isPrinted) {
    if (!options.json) note('Open this address in a browser. It works once, within 5 minutes.');
    return printResult(options, { url, signInUrl }, signInUrl);
  }
  await openInBrowser(signInUrl);
  note('If no browser opens, add --print.');
  console.log(url);
}
