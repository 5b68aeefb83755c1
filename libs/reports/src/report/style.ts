import { COMPONENT_STYLE } from '#libs/reports/components';

/** An arm's or a trial's page shows in place of the report while the address names it. */
export const STYLE = `${COMPONENT_STYLE}
body { margin: 0 auto; max-width: 68rem; padding: 1.5rem 1rem 4rem; background: var(--paper); }
h2 { font-size: 1.25rem; margin-top: 2.6rem; }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; margin: .8rem 0; font-size: .9rem; }
.failure { margin: .9rem 0; font-size: .92rem; } .failure ul { margin: .1rem 0; } .failure li { margin: .1rem 0; overflow-wrap: anywhere; }
.s0 { color: var(--accent); } .s1 { color: var(--warn); } .s2 { color: var(--good); } .s3 { color: var(--purple); }
.curve, .whisker { fill: none; stroke: currentColor; stroke-width: 1.5; } .whisker { opacity: .45; } .point { fill: currentColor; }
.hollow { fill: var(--paper); stroke: currentColor; stroke-width: 1.5; }
.legend { flex-direction: column; margin-top: 0; overflow-wrap: anywhere; } .legend svg { width: .9em; vertical-align: -.1em; }
.sweep + .sweep { margin-top: 1.2rem; padding-top: .6rem; border-top: 1px solid var(--line); } figure.wide { max-width: none; }
.trials td > * { display: inline-block; margin-right: .9rem; }
.page { display: none; scroll-margin-top: 2rem; } .page:target { display: block; } body:has(.page:target) main { display: none; }
.page h1 { font-size: 1.4rem; } .page h2 { font-size: 1.1rem; margin-top: 1.8rem; }
`;
