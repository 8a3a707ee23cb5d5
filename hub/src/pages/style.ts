import { hashOf } from "../../../core/record/text.ts";
import { THEMES, type Theme } from "../../../core/report/theme.ts";

function variables(theme: Theme): string {
  return Object.entries(theme)
    .map(([name, colour]) => `--${name}: ${colour};`)
    .join(" ");
}

const BASE = `
:root { color-scheme: light dark; ${variables(THEMES.light)} --wrong: #b42318; }
@media (prefers-color-scheme: dark) { :root { ${variables(THEMES.dark)} --wrong: #ff8f85; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 76rem; padding: 0 1rem 3rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
a { color: var(--accent); text-decoration: none; unicode-bidi: plaintext; }
a:hover, p a, small a, dd a { text-decoration: underline; text-underline-offset: .15em; text-decoration-thickness: 1px; }
h1 { font-size: 1.8rem; line-height: 1.2; letter-spacing: -.02em; margin: 1.4rem 0 .4rem; }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .4rem; scroll-margin-top: 1rem; }
h3 { font-size: .85rem; margin: .7rem 0 .2rem; }
p { margin: .5rem 0; max-width: 56rem; }
small, figcaption { display: block; font-size: .82rem; font-weight: 400; color: var(--muted); }
.muted, .legend, .trail { color: var(--muted); }
.lead { font-size: 1.05rem; max-width: 66rem; }
.legend, .trail { font-size: .85rem; max-width: none; }
.trail { margin: 1.2rem 0 -1rem; }
.trail a { text-decoration: none; }
code, pre { font-family: ui-monospace, Menlo, Consolas, monospace; font-size: .85em; }
pre { margin: .3rem 0 .6rem; padding: .7rem .8rem; max-height: 24rem; overflow: auto; white-space: pre-wrap;
  border-radius: .5rem; background: var(--panel); unicode-bidi: plaintext; }
pre.snippet { user-select: all; -webkit-user-select: all; cursor: copy; }
figure { margin: .8rem 0; }
img { max-width: 100%; }
summary { cursor: pointer; color: var(--accent); padding: .2rem 0; }
section { margin-top: 1.4rem; border-top: 1px solid var(--line); }
section h2 { margin-top: 1rem; }
ul[class], ol[class] { list-style: none; margin: .8rem 0; padding: 0; }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; align-items: baseline; padding: 1rem 0; border-bottom: 1px solid var(--line); }
nav a:first-child { margin-right: auto; font-weight: 700; font-size: 1.1rem; color: var(--text); }
dl { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: .25rem 1.2rem; margin: .8rem 0; }
dl > div { display: contents; }
dt { color: var(--muted); overflow-wrap: break-word; }
dd { margin: 0; }
.glossary dl { row-gap: .8rem; max-width: 56rem; }
.glossary dt { color: var(--text); font-weight: 600; }
select, input, [type=submit] { font: inherit; height: 2.4rem; max-width: 100%; min-width: 0; padding: 0 .7rem;
  border-radius: .5rem; border: 1px solid var(--line); background: var(--panel); color: var(--text); }
[type=submit] { background: var(--accent); border: 0; color: var(--page); font-weight: 600; cursor: pointer; }
progress { appearance: none; width: 100%; height: .55rem; border: 0; border-radius: 1rem; overflow: hidden; background: var(--fail); }
progress::-webkit-progress-bar { background: var(--fail); }
progress::-webkit-progress-value { background: var(--accent); }
progress::-moz-progress-bar { background: var(--accent); }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .55rem .5rem; text-align: left; border-bottom: 1px solid var(--line); overflow-wrap: normal; }
td { white-space: nowrap; }
thead th { font-size: .8rem; color: var(--muted); font-weight: 500; vertical-align: bottom; }
tbody th { overflow-wrap: anywhere; min-width: 8rem; font-weight: 600; }
`;

const PARTS = `
[popovertarget] { all: unset; cursor: help; text-decoration: underline dotted; text-underline-offset: .2em; }
[popovertarget]:focus-visible { outline: 2px solid var(--accent); }
[popover] { max-width: min(26rem, 92vw); margin: auto; padding: 1rem 1.2rem; border: 1px solid var(--line); border-radius: .7rem;
  background: var(--page); color: var(--text); box-shadow: 0 .5rem 2rem #0005; }
[popover]::backdrop { background: #0003; }
[popover] b { display: block; }
.notice, .live, .outcome { max-width: none; margin: .9rem 0; padding: .65rem .9rem; border-radius: .5rem; background: var(--panel); }
.notice { border-left: 4px solid var(--partial); }
.live { border-left: 4px solid var(--accent); }
.outcome { font-size: 1.05rem; }
.warning, .warning a { color: var(--warning) !important; font-weight: 700; }
.pass { --shade: var(--pass); color: var(--onPass); }
.partial { --shade: var(--partial); color: var(--onPartial); }
.fail { --shade: var(--fail); color: var(--muted); }
.blank { --shade: var(--blank); color: var(--muted); }
.tag, i, .strip > * { background: var(--shade); }
.tag, i { display: inline-block; min-width: 1.7em; padding: .1rem .4rem; border-radius: .35rem; font-size: .8rem; font-weight: 700;
  font-style: normal; text-align: center; white-space: nowrap; }
.error { --shade: var(--page); color: var(--wrong); outline: 1px solid; outline-offset: -1px; }
.tag.fail { color: var(--wrong); }
.choices { display: flex; flex-wrap: wrap; gap: .5rem 1.6rem; margin: 1.1rem 0; font-size: .88rem; }
.choices > div { display: flex; gap: .6rem; align-items: baseline; min-width: 0; }
.choices dt { white-space: nowrap; }
.choices dd, .choices form { display: flex; flex-wrap: wrap; gap: .35rem; }
.choices a, .choices input, .choices [type=submit] { height: auto; padding: .2rem .65rem; border: 1px solid var(--line); border-radius: 1rem;
  background: none; color: var(--text); font-weight: 400; text-decoration: none; }
.choices a:hover { border-color: var(--accent); }
.choices [aria-current] { background: var(--accent); border-color: var(--accent); color: var(--page); font-weight: 600; }
.choices input { width: 5rem; }
.toolbar { display: flex; flex-wrap: wrap; gap: .5rem 1.6rem; align-items: center; margin: .6rem 0 0; }
.toolbar .choices { margin: 0; }
.toolbar small { margin-left: auto; }
.search { display: flex; flex: 0 1 22rem; gap: .35rem; max-width: 22rem; }
.search input { flex: 1; }
.search > * { height: 2.1rem; }
.memory { display: flex; flex-wrap: wrap; gap: 0 2rem; align-items: start; }
.memory figure { flex: 2 1 26rem; max-width: 38rem; }
.memory .picks { flex: 1 1 14rem; max-width: 34rem; }
.picks, .figures, .conditions { display: flex; flex-wrap: wrap; gap: .6rem; }
.picks li, .figures li, .conditions li { flex: 1 1 9.5rem; min-width: 0; padding: .6rem .8rem; border: 1px solid var(--line); border-radius: .6rem; }
.picks li { flex-basis: 14rem; max-width: 34rem; }
.picks a { font-weight: 600; }
.figures b { display: block; font-size: 1.5rem; line-height: 1.3; }
.conditions .met b { color: var(--pass); }
.conditions .unmet { border-color: var(--wrong); }
.conditions .unmet b { color: var(--wrong); }
.pager { display: flex; gap: 1.2rem; justify-content: center; max-width: none; }
.bars li, .why li, .trials li, .attempts li { display: grid; gap: .2rem .9rem; align-items: center; padding: .5rem 0; border-bottom: 1px solid var(--line); }
.bars { max-width: 56rem; }
.bars li { grid-template-columns: minmax(0, 1fr) minmax(3rem, 22%) 6rem; }
.bars li > :last-child:not(:first-child) { text-align: right; grid-column-end: -1; }
.why li { grid-template-columns: 2.4rem minmax(0, 14rem) minmax(0, 1fr); align-items: start; }
.why p { margin: .3rem 0 0; }
.trials li { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); }
.attempts li { grid-template-columns: minmax(0, 10rem) 6.5rem minmax(0, 1fr); align-items: baseline; }
.attempts a, .why a bdi { font-weight: 600; }
li:target { background: var(--panel); }
.strip { display: flex; flex-wrap: wrap; gap: 3px; }
.strip > * { min-width: 1.85rem; padding: 0 .5rem; line-height: 1.85rem; border-radius: .35rem; text-align: center; font-size: .78rem; font-weight: 700; }
.chooser { display: flex; flex-wrap: wrap; gap: .6rem; align-items: end; margin: 1rem 0; }
.chooser label { flex: 1 1 16rem; display: grid; grid-template-columns: minmax(0, 1fr); min-width: 0; font-size: .85rem; color: var(--muted); }
`;

const CELL = "td:is(.pass, .partial, .fail, .blank)";

const BOARD = `
.board .rank { color: var(--muted); font-weight: 600; width: 2rem; }
.board tbody th { min-width: 13rem; }
.board tbody small a { color: inherit; }
.board .score a { color: var(--muted); }
.board .score b { font-size: 1.25rem; color: var(--text); }
.bar { display: block; width: 100%; min-width: 5rem; height: .5rem; border-radius: .25rem; background: var(--fail); }
.bar rect { fill: var(--accent); }
.script .bar rect { fill: var(--muted); }
.bar path { stroke: var(--text); stroke-width: 2; }
.board .basis { white-space: normal; min-width: 12rem; }
.board.dense .basis { min-width: 6rem; }
.board .turned { padding: .4rem 0; text-align: center; }
.board .turned a { display: inline-block; writing-mode: vertical-rl; rotate: 180deg; max-height: 9rem; overflow: hidden;
  white-space: nowrap; text-overflow: ellipsis; vertical-align: bottom; }
.board ${CELL} { position: relative; z-index: 0; width: 2.2rem; min-width: 2.2rem; padding: 0; text-align: center; font-size: .78rem; font-weight: 700; }
.board ${CELL}::before { content: ""; position: absolute; z-index: -1; inset: calc(50% - 1rem) 1.5px; border-radius: .35rem; background: var(--shade); }
.board ${CELL} a { display: block; color: inherit; line-height: 2rem; }
.board.dense ${CELL} { width: 1.3rem; min-width: 1.3rem; font-size: .62rem; }
.board.dense ${CELL}::before { inset-inline: .5px; border-radius: 3px; }
.plot { width: 100%; height: auto; font-size: 12px; }
.plot > text { text-anchor: middle; }
.plot path { stroke: var(--line); }
.plot .limit { stroke: var(--warning); stroke-dasharray: 4 3; }
.plot text { fill: var(--muted); }
.plot circle { fill: var(--muted); stroke: var(--page); }
.plot a path { stroke: var(--muted); }
.plot a text { stroke: var(--page); stroke-width: 3; paint-order: stroke; }
.plot .best :is(circle, text) { fill: var(--accent); }
@supports selector(::details-content) {
  @media not (max-width: 46rem) {
    .filters summary { display: none; }
    .filters::details-content { content-visibility: visible; }
  }
}
`;

const TRACKS = `
.board .horizon b { font-size: 1.25rem; color: var(--accent); }
.board .script .horizon b { color: var(--muted); }
.board .horizon small { white-space: normal; }
.board .track { width: 9rem; min-width: 8rem; padding-inline: .3rem; text-align: center; }
.board:has(.track) .basis { min-width: 5rem; }
.board:has(.track) tbody th { min-width: 11rem; }
.sizes { display: block; width: 100%; font-size: 8.5px; text-anchor: middle; }
.sizes.large { font-size: 6.5px; }
.sizes rect { fill: var(--shade); }
.sizes text { fill: var(--muted); }
.tracks { display: grid; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); gap: 0 2rem; max-width: 56rem; }
.tracks figcaption { margin-bottom: .3rem; }
.tracks b { color: var(--text); }
`;

const ATTEMPT = `
.transcript li, .jobs li { margin: .6rem 0; padding: .05rem .8rem; border-left: 3px solid var(--line); }
.transcript h3 { color: var(--muted); font-weight: 600; }
.transcript code { color: var(--text); font-size: 1em; }
.transcript .assistant { border-color: var(--accent); }
.transcript .call { border-color: var(--pass); }
.transcript .failed { border-color: var(--wrong); }
.transcript .nudge, .transcript .retry { border-color: var(--partial); }
.transcript .call pre, .transcript .user pre { max-height: 13rem; }
.peers.peers { display: flex; flex-wrap: wrap; gap: .4rem; margin-top: .3rem; }
.peers li { padding: .3rem .6rem; border: 1px solid var(--line); border-radius: .5rem; }
.jobs h3 { font-size: 1rem; }
.pictures { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 0 .7rem; max-width: 56rem; }
.pictures img { display: block; width: 100%; max-height: 24rem; object-fit: contain; image-rendering: pixelated; border-radius: .4rem;
  background: repeating-conic-gradient(var(--line) 0 25%, var(--panel) 0 50%) 0 0 / 1rem 1rem; }
.pictures .absent { display: grid; place-items: center; aspect-ratio: 1; padding: .4rem; border: 1px dashed var(--line); border-radius: .4rem;
  color: var(--muted); font-size: .82rem; text-align: center; }
.pictures b { display: block; margin-top: .3rem; color: var(--text); }
.columns { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0 2rem; }
.side { position: sticky; top: 0; z-index: 1; max-width: none; margin: 1rem 0 0; padding: .5rem 0; font-weight: 600; background: var(--page);
  border-bottom: 2px solid var(--line); }
.side + h2 { margin-top: 1rem; }
`;

/** A board's row becomes a card: its name and score, then its facts, then its cells under their names. */
const PHONE = `
@media (max-width: 46rem) {
  h1 { font-size: 1.25rem; margin-top: .8rem; }
  nav { display: grid; grid-template-columns: repeat(4, auto); gap: .1rem 0; justify-content: space-between; padding: .5rem 0; font-size: .9rem; }
  .choices { display: grid; grid-template-columns: auto minmax(0, 1fr); column-gap: .6rem; align-items: baseline; }
  .choices > div { display: contents; }
  .picks li { flex-basis: 9.5rem; }
  nav a:first-child { grid-column: 1 / 3; }
  nav a:not(:first-child, .hub) { grid-row: 2; }
  dl { column-gap: .7rem; }
  .lead { font-size: .9rem; }
  .trail { margin: .8rem 0 -.6rem; }
  .filters summary { padding: .3rem .7rem; border: 1px solid var(--line); border-radius: .5rem; font-size: .88rem; }
  .search { flex-basis: 100%; max-width: none; }
  .toolbar small { margin-left: 0; }
  .toolbar { row-gap: .4rem; }
  .columns, .trials li { grid-template-columns: minmax(0, 1fr); }
  .why li { grid-template-columns: 2.4rem minmax(0, 1fr); }
  .why li > :last-child { grid-column: 2; }
  .attempts li { grid-template-columns: minmax(0, 1fr) auto; }
  .attempts li > :nth-child(3) { grid-column: 1 / -1; }
  .board, .board thead, .board tbody { display: block; }
  .board tr { display: flex; flex-wrap: wrap; align-items: baseline; padding: .5rem 0; border-bottom: 1px solid var(--line); }
  .board th, .board td { border: 0; padding: .1rem 0; }
  .board thead th:not(.turned, .scores, .track) { display: none; }
  .board thead .scores { flex-basis: 100%; text-align: right; }
  .board tbody th { flex: 0 0 calc(100% - 7.6rem); min-width: 0; }
  .board .score { flex: 0 0 5.6rem; text-align: right; }
  .board :is(.card, .tokens, .cost, .basis) { flex-basis: 100%; padding-left: 2rem; font-size: .82rem; }
  .board :is(.card, .tokens, .cost):empty { display: none; }
  .board .card::before { content: "Fits a card of "; color: var(--muted); }
  .board .tokens::before { content: "Tokens a trial: "; color: var(--muted); }
  .board .cost::before { content: "Cost a trial: "; color: var(--muted); }
  .board .score ~ td { order: 2; }
  .board .horizon { order: 1; flex-basis: 100%; padding-left: 2rem; }
  .board .horizon::before { content: "Horizon "; color: var(--muted); }
  .board .horizon small { display: inline; margin-left: .5rem; }
  .board .track { flex: 1 1 1px; min-width: 0; padding: 0 .2rem; }
  .board .basis { padding-bottom: .35rem; }
  .board .basis small { display: inline; margin-left: .4rem; }
  .board .turned, .board.board ${CELL} { flex: 1 1 1px; width: auto; min-width: 0; align-self: end; }
  .board ${CELL} { height: 2rem; line-height: 2rem; }
  .board.dense ${CELL} { font-size: 0; }
  .board.dense .turned { font-size: .6rem; line-height: 1; overflow: hidden; }
}
`;

export const STYLESHEET = [BASE, PARTS, BOARD, TRACKS, ATTEMPT, PHONE].join("");
/** Browsers keep the stylesheet for an hour, so a new one has a new address. */
export const STYLESHEET_URL = `/style.css?v=${(hashOf(STYLESHEET) >>> 0).toString(36)}`;
