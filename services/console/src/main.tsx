import 'virtual:components.css';
import './console.css';
import { QueryClientProvider } from '@tanstack/preact-query';
import { options, render } from 'preact';
import { LocationProvider } from 'preact-iso/router';
import { visible } from '#libs/reports/words';
import { ROOT } from './addresses.js';
import { queries } from './api/client.js';
import { App } from './app.js';

function spellOut(child: unknown): unknown {
  if (Array.isArray(child)) return child.map(spellOut);
  return typeof child === 'string' ? visible(child) : child;
}

// No text can hide a character, or turn the writing round, wherever it comes from.
const next = options.vnode?.bind(options);
options.vnode = (vnode): void => {
  const props: { children?: unknown } = vnode.props;
  if (props.children) props.children = spellOut(props.children);
  next?.(vnode);
};

render(
  <QueryClientProvider client={queries}>
    <LocationProvider scope={`${ROOT}/`}>
      <App />
    </LocationProvider>
  </QueryClientProvider>,
  document.body.appendChild(document.createElement('div')),
);
