/** A sign, a figure or a word stands beside every colour. */
export const COMPONENT_STYLE = `
:root { color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0e1116); --paper: light-dark(#fff, #161b22); --tint: light-dark(#f2f4f7, #1e242d);
  --ink: light-dark(#181d25, #e4e9ef); --soft: light-dark(#566170, #9ca8b6); --line: light-dark(#dfe3e9, #2d343f);
  --accent: light-dark(#2456c9, #86b2ff); --accent-tint: light-dark(#e8effd, #1a2a47);
  --good: light-dark(#12704a, #62d3a0); --good-tint: light-dark(#e1f5ea, #13301f);
  --bad: light-dark(#b3261e, #ff958c); --bad-tint: light-dark(#fdebe9, #3b1a19);
  --warn: light-dark(#855000, #f3bd63); --warn-tint: light-dark(#fff4dc, #33270f); --purple: light-dark(#8a3fa8, #d6a0ee);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0; background: var(--page); color: var(--ink); font: .9375rem/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { font-size: 1.55rem; line-height: 1.25; margin: 0 0 .3rem; letter-spacing: -.015em; font-weight: 650; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 2rem 0 .6rem; letter-spacing: -.005em; font-weight: 620; }
h3 { font-size: .97rem; margin: 1.2rem 0 .4rem; font-weight: 620; } b { font-weight: 600; }
p, li { max-width: 54rem; } p { margin: .5rem 0; } li { margin: .3rem 0; } ul { padding-left: 1.2rem; margin: .5rem 0; }
a { color: var(--accent); text-underline-offset: .18em; text-decoration-thickness: 1px; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
small, .aside, dt { color: var(--soft); font-size: .82rem; font-weight: 400; }
code, pre { font: .8rem/1.5 var(--mono); overflow-wrap: anywhere; font-variant-ligatures: none; }
pre { margin: .3rem 0; padding: .5rem .7rem; background: var(--tint); border-radius: 6px; white-space: pre-wrap; tab-size: 4; }
summary { cursor: pointer; color: var(--accent); font-size: .87rem; } details { margin: .4rem 0; }
.good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); } .whole { white-space: nowrap; }
.card { margin: .9rem 0; padding: .9rem 1.15rem; min-width: 0; background: var(--paper); border: 1px solid var(--line); border-radius: 10px; }
.card > :first-child { margin-top: 0; } .card > :last-child { margin-bottom: 0; }
.notice { max-width: none; padding: .55rem .85rem; border-radius: 8px; background: var(--warn-tint); box-shadow: inset 3px 0 var(--warn); overflow-wrap: anywhere; }
.badge { display: inline-block; padding: 0 .55rem; border-radius: 1rem; font-size: .78rem; line-height: 1.45rem; font-weight: 600; letter-spacing: 0; white-space: nowrap; }
.badge.good { background: var(--good-tint); } .badge.bad { background: var(--bad-tint); } .badge.warn { background: var(--warn-tint); }
.badge.busy { background: var(--accent-tint); color: var(--accent); } .badge.quiet { background: var(--tint); color: var(--soft); }
.facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.5rem, 1fr)); gap: .7rem 1.2rem; } dd { margin: 0; min-width: 0; }

.scroll { overflow-x: auto; margin: .6rem 0; position: relative; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums; } table.wide { width: 100%; }
th, td { padding: .45rem .7rem; text-align: left; border-bottom: 1px solid var(--line); } tbody tr:last-child > * { border-bottom: 0; }
th:first-child { padding-left: 0; position: sticky; left: 0; background: var(--paper); min-width: 7rem; max-width: min(24rem, 40vw); }
th { font-weight: 500; } thead th { color: var(--soft); font-size: .8rem; vertical-align: bottom; }
.numbers td, .numbers thead th + th { text-align: right; } .numbers td { white-space: nowrap; }
.heat td { padding: 2px; height: 1px; } .heat td, .heat th { border: 0; } .heat th small { display: block; }
.heat thead th + th { width: 6.6rem; padding: .3rem; text-align: center; color: var(--ink); } .large thead th + th { width: 9rem; }
.cell { display: flex; flex-direction: column; justify-content: center; height: 100%; min-width: 3.6rem; padding: .35rem .5rem;
  border-radius: 6px; color: var(--ink); text-align: center; text-decoration: none; line-height: 1.35; }
.large .cell { min-width: 8rem; padding: .6rem; } .large b { font-size: 1.25rem; letter-spacing: -.01em; }
.cell small { color: inherit; font-size: .76rem; } a.cell:hover, a.cell:focus-visible { outline: 2px solid var(--ink); outline-offset: -2px; }
.blank { border: 1px dashed var(--line); }
.rate0 { background: light-dark(#f7b9b2, #6f2420); } .rate1 { background: light-dark(#fad0b8, #61351d); }
.rate2 { background: light-dark(#f9e6b8, #4f431b); } .rate3 { background: light-dark(#e2edbf, #39481f); }
.rate4 { background: light-dark(#bde6c9, #1f4d33); } .rate5 { background: light-dark(#93d9b9, #115a43); }
.share0 { background: var(--tint); } .share1 { background: light-dark(#e0eafb, #1c2f47); } .share2 { background: light-dark(#c9dbf8, #203a5d); }
.share3 { background: light-dark(#b0caf4, #254673); } .share4 { background: light-dark(#97b9f0, #29528a); } .share5 { background: light-dark(#7fa9ec, #2c5c9e); }
.board { width: 100%; } .board th:first-child { max-width: none; overflow-wrap: anywhere; } .board td { white-space: nowrap; } .board small { display: block; }
.board svg { display: block; width: 100%; min-width: 9rem; height: 24px; overflow: visible; } .board td:last-child { width: 24%; }
.notes li { font-size: .88rem; overflow-wrap: anywhere; }

.forest { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr) fit-content(30%); gap: .25rem 1.4rem; align-items: center; margin: .8rem 0; font-size: .88rem; }
.forest > div { overflow-wrap: anywhere; } .forest svg { width: 100%; height: 26px; overflow: visible; }
.forest h3, .forest h4 { grid-column: 1 / -1; margin: .5rem 0 0; } .forest h4 { font-weight: 500; color: var(--soft); }
svg text { fill: var(--soft); font-size: 11px; } svg a { color: inherit; } .grid { stroke: var(--line); } .centred .grid:nth-child(3) { stroke: var(--soft); }
.span { stroke: var(--accent); stroke-width: 3; } .thin, .minor .span { stroke: var(--soft); stroke-width: 1.5; } .faint { stroke: var(--line); stroke-width: 2; }
.dot { fill: var(--accent); stroke: var(--paper); stroke-width: 1.5; } svg .number { fill: var(--paper); font-size: 10px; font-weight: 700; }
.minor .dot, .behind .dot { fill: var(--soft); }
.held .dot { fill: var(--paper); stroke: var(--soft); } .held.front .dot { stroke: var(--accent); } svg .held .number { fill: var(--ink); }
.path { fill: none; stroke: var(--accent); stroke-width: 1.5; } .mark { stroke: var(--warn); stroke-width: 1.5; stroke-dasharray: 4 3; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); gap: 1rem; } .charts > div { min-width: 0; }
figure { margin: .5rem 0; max-width: 28rem; } figure svg { width: 100%; } figcaption { font-size: .88rem; font-weight: 600; }
.key { display: flex; flex-wrap: wrap; gap: .1rem 1.2rem; max-width: none; font-size: .85rem; }

.turn { margin: .7rem 0; padding: .6rem .9rem .7rem; background: var(--paper); border: 1px solid var(--line); border-radius: 10px; }
.turn.side { border-style: dashed; background: none; } .turn-head { margin: 0; max-width: none; } .turn-head small { margin-left: .4rem; }
.turn-head a { color: inherit; text-decoration: none; } .turn-head a:hover { text-decoration: underline; }
.input { margin: .7rem 0; padding: .45rem .9rem; border-radius: 10px; background: var(--accent-tint); } .input > summary { color: var(--ink); font-weight: 600; }
.input pre, .reasoning pre { padding: 0; background: none; } .input code, .reasoning code { font: .9rem/1.5 system-ui, sans-serif; }
.reply { white-space: pre-wrap; overflow-wrap: anywhere; max-width: none; }
.reasoning { margin: .5rem 0; padding-left: .7rem; border-left: 2px solid var(--line); color: var(--soft); } .reasoning pre { margin: 0; }
.call { margin: .55rem 0 0; padding: .45rem .7rem; background: var(--tint); border-radius: 8px; } .call pre { margin: 0; padding: 0; background: none; }
.tool { font: 600 .82rem/1.5 var(--mono); color: var(--purple); overflow-wrap: anywhere; }
.arguments { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: .15rem .8rem; margin: .15rem 0 0; } .arguments dt { font: .8rem/1.5 var(--mono); }
.result { margin-top: .45rem; padding-top: .3rem; border-top: 1px solid var(--line); }
.long details { margin: .1rem 0; } .long summary { font-size: .8rem; }
.failed-test { margin: .6rem 0; } .failed-test p { margin: 0; overflow-wrap: anywhere; } .failed-test pre { background: var(--bad-tint); }
.findings { list-style: none; padding: 0; } .findings li { margin: .45rem 0; max-width: none; overflow-wrap: anywhere; }
.file { margin: .7rem 0; background: var(--paper); border: 1px solid var(--line); border-radius: 10px; overflow: hidden; }
.file > summary { padding: .5rem .8rem; color: var(--ink); background: var(--tint); outline-offset: -2px; } .file > p { margin: .4rem .8rem; }
.diff { margin: 0; padding: .3rem 0; background: none; } .diff span { display: block; min-height: 1.5em; padding: 0 .6rem 0 3.6rem; position: relative; }
.diff span::before { content: attr(data-line); position: absolute; left: 0; width: 2.9rem; text-align: right; color: var(--soft); }
.added { background: var(--good-tint); } .removed { background: var(--bad-tint); } .diff .note { color: var(--soft); }

@media (max-width: 40rem) { h1 { font-size: 1.3rem; } th, td { padding: .35rem .45rem; } .card { padding: .75rem .8rem; }
  .large .cell { min-width: 6.4rem; padding: .5rem .3rem; } .board th:first-child { min-width: 9.5rem; } .heat th:first-child { min-width: 4.5rem; }
  .turn, .input { padding-inline: .65rem; } .arguments { display: block; }
  .forest { grid-template-columns: 1fr fit-content(50%); grid-auto-flow: dense; gap: 0 .6rem; }
  .forest svg { grid-column: 1 / -1; width: calc(100% - 1.8rem); margin: 0 .9rem .4rem; } .forest > span { text-align: right; } }
`;
