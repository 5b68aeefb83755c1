import { renderToString } from 'preact-render-to-string';
import type { Content } from '#libs/reports/components';
import { visible } from '#libs/reports/words';
import { STYLE } from './style.js';

/** The pages have no script, and load nothing. */
export const CONTENT_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
export const PAGE_END = '</body></html>\n';

export function renderHtml(content: Content): string {
  return visible(renderToString(<>{content}</>));
}

export function renderPageStart(title: string): string {
  const head = (
    <head>
      <meta charset="utf-8" />
      <meta http-equiv="content-security-policy" content={CONTENT_POLICY} />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <link rel="icon" href="data:," />
      <title>{title}</title>
      <style dangerouslySetInnerHTML={{ __html: STYLE }} />
    </head>
  );
  return `<!doctype html><html lang="en">${renderHtml(head)}<body>`;
}

export function renderPage(title: string, content: Content): string {
  return renderPageStart(title) + renderHtml(<main>{content}</main>) + PAGE_END;
}
