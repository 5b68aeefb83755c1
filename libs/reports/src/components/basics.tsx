import type { ComponentChildren } from 'preact';

export type Content = ComponentChildren;
export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet';

export interface Children {
  children: Content;
}

interface TableProps {
  head: Content[];
  rows: Content[][];
  /** Classes of the style sheet. */
  kind?: string;
}

/** Each row's first cell heads it. It scrolls sideways where the screen is too narrow. */
export function Table({ head, rows, kind }: TableProps): Content {
  return (
    <div class="scroll" tabindex={0}>
      <table class={kind}>
        <thead>
          <tr>
            {head.map((title) => (
              <th scope="col">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([first, ...rest]) => (
            <tr>
              <th scope="row">{first}</th>
              {rest.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The name of a swept arm has no spaces, so it may break after each colon. */
export function Breakable({ name }: { name: string }): Content {
  return <>{name.split(/(?<=:)/).map((part, index) => [index > 0 && <wbr />, part])}</>;
}

/** It leaves out what has no value. */
export function Facts({ entries }: { entries: [name: string, value: Content][] }): Content {
  const known = entries.filter(
    ([, value]) => value !== null && value !== undefined && value !== false && value !== '',
  );
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Folded({ title, children }: Children & { title: Content }): Content {
  return (
    <details>
      <summary>{title}</summary>
      {children}
    </details>
  );
}

export function List({ items }: { items: Content[] }): Content {
  return (
    items.length > 0 && (
      <ul>
        {items.map((item) => (
          <li>{item}</li>
        ))}
      </ul>
    )
  );
}

/** Nothing, if it has no content. */
export function Part({ title, children }: Children & { title: string }): Content {
  return children ? [<h2>{title}</h2>, children] : null;
}

export function Aside({ children }: Children): Content {
  return <p class="aside">{children}</p>;
}

export function Notice({ children }: Children): Content {
  return <p class="notice">{children}</p>;
}

export function Badge({ tone, children }: Children & { tone: Tone }): Content {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** An HTML parser would drop a line break at the very start of a `pre`. */
export function Block({ children }: Children): Content {
  return (
    <pre>
      <code>{children}</code>
    </pre>
  );
}

/** Plain text, if there is nowhere to go. */
export function Link({ href, children }: Children & { href: string | null | undefined }): Content {
  return href ? <a href={href}>{children}</a> : <span>{children}</span>;
}
