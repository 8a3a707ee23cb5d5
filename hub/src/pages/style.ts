import { THEMES, type Theme } from "../../../core/render/theme.ts";

function variables(theme: Theme): string {
  return Object.entries(theme)
    .map(([name, colour]) => `--${name}: ${colour};`)
    .join(" ");
}

export const STYLESHEET = `
:root { color-scheme: light dark; ${variables(THEMES.light)} }
@media (prefers-color-scheme: dark) { :root { ${variables(THEMES.dark)} } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 70rem; padding: 0 1rem 3rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
a { color: var(--accent); }
h1 { font-size: 1.7rem; line-height: 1.2; margin: 1.5rem 0 .3rem; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .5rem; }
nav { display: flex; gap: 1.2rem; align-items: baseline; padding: 1rem 0; border-bottom: 1px solid var(--line); }
nav a { text-decoration: none; }
nav a:first-child { margin-right: auto; font-weight: 700; font-size: 1.1rem; color: var(--text); }
small, .muted { color: var(--muted); }
small { display: block; font-size: .82rem; font-weight: 400; }
.warning { color: var(--warning); font-weight: 600; }
form { display: flex; flex-wrap: wrap; gap: .6rem; align-items: end; margin: 1.2rem 0; }
label { display: grid; gap: .15rem; font-size: .82rem; color: var(--muted); min-width: 0; }
select, input, button { font: inherit; font-size: 1rem; height: 2.5rem; max-width: 100%; min-width: 0; padding: 0 .6rem; border-radius: .45rem;
  border: 1px solid var(--line); background: var(--panel); color: var(--text); }
input { width: 7rem; }
button { background: var(--accent); border: 0; color: var(--page); font-weight: 600; cursor: pointer; padding: 0 1rem; }
.pager { display: flex; gap: 1.2rem; justify-content: center; }
.scroll { overflow-x: auto; }
.scroll table:not(.board) td { white-space: nowrap; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .55rem .5rem; text-align: left; border-bottom: 1px solid var(--line); overflow-wrap: normal; }
thead th { font-size: .8rem; color: var(--muted); font-weight: 500; vertical-align: bottom; }
tbody th { overflow-wrap: anywhere; min-width: 9rem; }
.score { white-space: nowrap; }
.score b { font-size: 1.2rem; }
.grid { display: flex; gap: 3px; }
.grid span { flex: 1; min-width: 1.75rem; max-width: 2.2rem; height: 1.9rem; display: grid; place-items: center; border-radius: .35rem;
  font-size: .75rem; font-weight: 700; }
.grid.names span { height: auto; writing-mode: vertical-rl; rotate: 180deg; place-items: center start; font-weight: 500; }
.pass { background: var(--pass); color: var(--onPass); }
.partial { background: var(--partial); color: var(--onPartial); }
.fail { background: var(--fail); color: var(--muted); }
.blank { background: var(--blank); color: var(--muted); }
.tag { display: inline-block; padding: 0 .45rem; border-radius: .35rem; font-size: .8rem; font-weight: 600; }
@media (max-width: 46rem) {
  .board tr { display: grid; grid-template-columns: 2.2rem 1fr auto; padding: .4rem 0; border-bottom: 1px solid var(--line); }
  .board th, .board td { border: 0; padding: .2rem .25rem; }
  .board .wide { grid-column: 1 / -1; }
  .board thead th:not(.cells) { display: none; }
  .board .grid span { max-width: none; min-width: 0; }
}
pre { margin: .3rem 0 .8rem; padding: .7rem; max-height: 26rem; overflow: auto; white-space: pre-wrap; border-radius: .45rem;
  background: var(--panel); font-size: .82rem; }
pre.snippet { user-select: all; -webkit-user-select: all; cursor: copy; }
summary { cursor: pointer; color: var(--accent); }
section { margin-top: 1rem; padding-top: .2rem; border-top: 1px solid var(--line); }
section h2 { margin-top: .8rem; }
dl { display: grid; grid-template-columns: minmax(7rem, max-content) 1fr; gap: .25rem 1.2rem; }
dt { color: var(--muted); }
dd { margin: 0; }
.plot { width: 100%; max-width: 36rem; height: auto; font-size: 13px; }
.plot line { stroke: var(--line); }
.plot line.limit { stroke: var(--warning); stroke-dasharray: 4 3; }
.plot text { fill: var(--muted); }
.plot circle { fill: var(--accent); stroke: var(--page); }
.plot a text { fill: var(--page); font-weight: 700; font-size: 11px; }
img { max-width: 100%; }
`;
