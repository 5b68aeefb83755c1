import { hash } from 'node:crypto';
import { SIGN_IN_KEY } from '#libs/client/graphql';

export const CODE_HEADER = 'x-trialfarm-code';

// The code is in the address's fragment, so no proxy logs it, and nothing that previews a link uses it up.
const SCRIPT = `
(async () => {
  const headers = { '${CODE_HEADER}': location.hash.slice(1) };
  const response = await fetch(location.origin + '/sign-in', { method: 'POST', headers });
  const { key, path, errors } = await response.json();
  if (errors) throw new Error(errors[0].message);
  localStorage.setItem('${SIGN_IN_KEY}', key);
  if ((await fetch(location.origin + '/sign-in/cookie')).ok) location.replace(location.origin + path);
  else throw new Error('The browser must keep cookies for this address.');
})().catch(({ message }) => {
  document.querySelector('h1').textContent = 'Not signed in';
  document.querySelector('p').textContent = message;
});
addEventListener('hashchange', () => location.reload());`;

const STYLE =
  ':root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif } main { max-width: 36em; margin: 20vh auto; padding: 0 1em }';

const sourceOf = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;

export const SIGN_IN_POLICY = `default-src 'none'; script-src ${sourceOf(SCRIPT)}; style-src ${sourceOf(STYLE)}; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'`;

export const SIGN_IN_PAGE = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>Trialfarm</title><style>${STYLE}</style></head>
<body><main aria-live="polite"><h1>Signing in</h1><p><noscript>The console needs JavaScript.</noscript></p></main>
<script>${SCRIPT}</script></body></html>
`;
