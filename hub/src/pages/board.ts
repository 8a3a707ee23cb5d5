import { html } from "hono/html";
import { fits, GIB, HEADROOM_BYTES, unpairedDifference } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import { TRUST_LEVELS } from "../../../core/ranking/tally.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import * as words from "../../../core/render/words.ts";
import type { Shown } from "../store/cohorts.ts";
import type { BoardView } from "../views/board.ts";
import type { Filters } from "../views/filters.ts";
import { cellGrid, type Html, link, modelLink, type Page, page } from "./layout.ts";
import { plot } from "./plot.ts";

const CARDS_GB = [6, 8, 12, 16, 24];
const SHADES = { reproduced: "pass", disputed: "partial", provisional: "fail" };

export function cardText({ loadedBytes }: Row): string {
  return loadedBytes === null ? "" : `for cards from ${Math.ceil((loadedBytes + HEADROOM_BYTES) / GIB)} GB`;
}

export function againstFiner(row: Row, siblings: Map<string, Row>): string {
  const finer = siblings.get(row.key);
  return finer ? `Against ${finer.model.quantization}: ${words.differenceText(unpairedDifference(row, finer))}` : "";
}

function select(name: string, label: string, chosen: string | undefined, options: [string, string][]): Html {
  return html`<label>${label}<select name="${name}">${options.map(([value, text]) => html`<option value="${value}" ${value === (chosen ?? "") ? "selected" : ""}>${oneLine(text)}</option>`)}</select></label>`;
}

function filterForm({ cohort, cohorts, best }: BoardView, filters: Filters): Html {
  const any = (values: readonly string[]): [string, string][] => [
    ["", "any"],
    ...[...new Set(values)].map((value): [string, string] => [value, value]),
  ];
  const tiers = [...best.map(({ model }) => model.tier), ...(filters.tier ? [filters.tier] : [])];
  return html`<form action="/">
${select(
  "cohort",
  "Cohort",
  cohort.key,
  cohorts.map((item) => [
    item.cohort.key,
    `${words.cohortLabel(item.cohort)} · ${item.cohort.key.slice(0, 6)} · ${plural(item.owners, "owner")}`,
  ]),
)}
<label>My card, in GB<input name="vram" type="number" min="1" max="1024" step="any" value="${filters.vram}" placeholder="any"></label>
${select("tier", "Tier", filters.tier, any(tiers))}
${select("trust", "Trust", filters.trust?.join(), any(TRUST_LEVELS))}
<button>Show</button>
</form>`;
}

function bestByCard({ cohort, best }: BoardView): Html {
  const picks = CARDS_GB.map((vram) => ({ vram, row: best.find((row) => fits(row, vram)) }));
  const steps = picks.filter(({ row }, index) => row && row !== picks[index - 1]?.row);
  return html`${steps.map(({ vram, row }) => row && html`<small>Best for cards from <a href="${link("/", { cohort: cohort.key, vram })}">${vram} GB</a>: ${modelLink(cohort.key, row)}, ${words.scoreText(row)}, ${words.statusText(row)}</small>`)}`;
}

function line(row: Row, { cohort, finer }: BoardView): Html {
  return html`<tr>
<td class="muted">${words.rankText(row)}</td>
<th scope="row">${modelLink(cohort.key, row)}<small>${oneLine([...words.modelFacts(row), cardText(row)].filter(Boolean).join(" · "))}</small><small>${oneLine(againstFiner(row, finer))}</small></th>
<td class="score"><b>${figure(row.score)}</b><span class="muted">/${row.max}</span><small>${words.rangeText(row.interval)}</small></td>
<td class="wide"><span class="tag ${row.contested ? "partial" : SHADES[row.status]}">${words.statusText(row)}</span> <small>${plural(row.owners, "owner")} · ${plural(row.trials, "trial")} · ${row.trust.join(", ")}</small></td>
<td class="wide">${cellGrid(row.cells)}</td>
</tr>`;
}

function pager({ hasMore }: BoardView, filters: Filters, cohort: string): Html | string {
  const { tier, trust, vram, page: current } = filters;
  if (current === 1 && !hasMore) return "";
  const to = (number: number): string => link("/", { cohort, tier, trust: trust?.join(), vram, page: number });
  return html`<p class="pager">${current > 1 ? html`<a rel="prev" href="${to(current - 1)}">Previous</a>` : ""} <span>Page ${current}</span> ${hasMore ? html`<a rel="next" href="${to(current + 1)}">Next</a>` : ""}</p>`;
}

function ranking(view: BoardView): Html {
  const { cohort, rows, marked } = view;
  const names = cohort.scenarios.map((id) =>
    marked.includes(id) ? html`<span class="warning">${id} *</span>` : html`<span>${id}</span>`,
  );
  return html`<div class="scroll"><table class="board">
<thead><tr><th scope="col">#</th><th scope="col">Model</th><th scope="col">Score, 95% interval</th><th scope="col">Evidence</th><th scope="col" class="wide cells"><div class="grid names">${names}</div></th></tr></thead>
<tbody>${rows.map((row) => line(row, view))}</tbody>
</table></div>
${marked.length > 0 ? html`<p class="warning">* <a href="${link("/suspects", { cohort: cohort.key })}">Suspect</a>: failures there may be the tools' or the task's fault.</p>` : ""}`;
}

const TITLE = "Can this LLM really drive ComfyUI?";

/** The front page of a hub that has no default cohort. */
export function cohortsPage(cohorts: Shown[]): Page {
  if (cohorts.length === 0) return page(TITLE, undefined, html`<p>No complete trial has been uploaded yet.</p>`);
  const content = html`<p>Only people's own suites have been uploaded so far:</p>
<ul>${cohorts.map(({ cohort }) => html`<li><a href="${link("/", { cohort: cohort.key })}">${oneLine(words.cohortLabel(cohort))}</a></li>`)}</ul>`;
  return page(TITLE, undefined, content);
}

export function boardPage(view: BoardView, filters: Filters): Page {
  const { cohort, rows } = view;
  const headroom = words.gigabytes(HEADROOM_BYTES);
  const fit = `Showing models whose whole loaded size leaves ${headroom} of ${filters.vram} GB for ComfyUI. Those with no measured size are left out.`;
  return page(
    TITLE,
    cohort.key,
    html`<p class="${cohort.kind === "real" ? "muted" : "warning"}">${oneLine(words.cohortLabel(cohort))}</p>
${filterForm(view, filters)}
${filters.vram ? html`<p>${fit}</p>` : bestByCard(view)}
${rows.length > 0 ? ranking(view) : html`<p>No model matches.</p>`}
${pager(view, filters, cohort.key)}
<h2>Score against VRAM</h2>
${plot(rows, cohort.key, filters.vram)}
<h2>How to read this</h2>
<p>Each scenario gives 2 for a pass, 1 for a partial result and 0 for a failure, judged on what the server did. A score is the median of the owners' means; "=" marks a tie, which nudges, rounds and time then order. A fit counts the whole loaded model, and ${headroom} for ComfyUI.</p>
<p>A signature shows who sent a record, not that their machine was honest. A row is <b>provisional</b> until another owner plays it on new seeds, <b>reproduced</b> once most of its owners have agreed within a tenth of the maximum, and <b>disputed</b> if they never have. <b>Contested</b> says that they agreed once, but most no longer do.</p>
<small>${oneLine(words.cohortDetail(cohort))}</small>`,
  );
}
