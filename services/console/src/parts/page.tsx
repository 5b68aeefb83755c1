import { useEffect, useRef } from 'preact/hooks';
import type { Children, Content } from '#libs/reports/components';

interface PageProps extends Children {
  title: string;
  /** Beside the title. */
  badge?: Content;
  about?: Content;
  actions?: Content;
  /** The pages above it. */
  trail?: [text: string, href: string][];
}

export function Page({ title, badge, about, actions, trail, children }: PageProps): Content {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Trialfarm`;
    // The link that led here is gone, so the keyboard and a screen reader go on from the heading.
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  }, [title]);
  return (
    <>
      {trail && (
        <nav class="trail" aria-label="Breadcrumbs">
          {trail.map(([text, href]) => (
            <a href={href}>{text}</a>
          ))}
        </nav>
      )}
      <div class="page-head">
        <div>
          <h1 ref={heading} tabindex={-1}>
            {title} {badge}
          </h1>
          {about && <p class="about">{about}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export interface Tab {
  text: Content;
  href: string;
  isCurrent: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): Content {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ text, href, isCurrent }) => (
        <a href={href} aria-current={isCurrent ? 'page' : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

export function Card({ title, children }: Children & { title: string }): Content {
  return (
    <section class="card">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** With dots between those that have something to say. */
export function Dotted({ parts }: { parts: Content[] }): Content {
  return <>{parts.filter(Boolean).map((part, index) => [index > 0 && ' · ', part])}</>;
}
