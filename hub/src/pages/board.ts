import { html } from "hono/html";
import { type Board, markedScenarios } from "../../../core/ranking/board.ts";
import { finerSiblings, fits, GIB, HEADROOM_BYTES, unpairedDifference } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import { TRUST_LEVELS } from "../../../core/ranking/tally.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import * as words from "../../../core/render/words.ts";
import type { Filters, View } from "../views.ts";
import { cellGrid, type Html, link, modelLink, page } from "./layout.ts";
import { plot } from "./plot.ts";

const MAX_ROWS = 200;
const CARDS_GB = [6, 8, 12, 16, 24];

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

function filterForm({ cohorts, allRows }: View, { cohort }: Board, filters: Filters): Html {
  const any = (values: readonly string[]): [string, string][] => [
    ["", "any"],
    ...[...new Set(values)].map((value): [string, string] => [value, value]),
  ];
  return html`<form action="/">
${select(
  "cohort",
  "Cohort",
  cohort.key,
  cohorts.map((item) => [
    item.key,
    `${words.cohortLabel(item)} · ${item.key.slice(0, 6)} · ${plural(item.owners, "owner")}`,
  ]),
)}
<label>My card, in GB<input name="vram" type="number" min="1" max="1024" step="any" value="${filters.vram}" placeholder="any"></label>
${select("tier", "Tier", filters.tier, any(allRows.map(({ model }) => model.tier)))}
${select("trust", "Trust", filters.trust?.join(), any(TRUST_LEVELS))}
<button>Show</button>
</form>`;
}

function bestByCard({ allRows }: View, { cohort }: Board): Html {
  const picks = CARDS_GB.map((vram) => ({ vram, row: allRows.find((row) => fits(row, vram)) }));
  const steps = picks.filter(({ row }, index) => row && row !== picks[index - 1]?.row);
  return html`${steps.map(({ vram, row }) => row && html`<small>Best for cards from <a href="${link("/", { cohort: cohort.key, vram })}">${vram} GB</a>: ${modelLink(cohort.key, row)}, ${words.scoreText(row)}, ${row.status}</small>`)}`;
}

function line(row: Row, siblings: Map<string, Row>, { cohort }: Board): Html {
  return html`<tr>
<td class="muted">${words.rankText(row)}</td>
<th scope="row">${modelLink(cohort.key, row)}<small>${oneLine([...words.modelFacts(row), cardText(row)].filter(Boolean).join(" · "))}</small><small>${oneLine(againstFiner(row, siblings))}</small></th>
<td class="score"><b>${figure(row.score)}</b><span class="muted">/${row.max}</span><small>${words.rangeText(row.interval)}</small></td>
<td class="wide"><span class="tag ${row.status === "reproduced" ? "pass" : row.status === "disputed" ? "partial" : "fail"}">${row.status}</span> <small>${plural(row.owners, "owner")} · ${plural(row.trials, "trial")} · ${row.trust.join(", ")}</small></td>
<td class="wide">${cellGrid(row.cells)}</td>
</tr>`;
}

function ranking(view: View, board: Board): Html {
  const marked = markedScenarios(board);
  const siblings = finerSiblings(view.allRows);
  const names = board.cohort.scenarios.map((id) =>
    marked.includes(id) ? html`<span class="warning">${id} *</span>` : html`<span>${id}</span>`,
  );
  return html`<div class="scroll"><table class="board">
<thead><tr><th scope="col">#</th><th scope="col">Model</th><th scope="col">Score, 95% interval</th><th scope="col">Evidence</th><th scope="col" class="wide cells"><div class="grid names">${names}</div></th></tr></thead>
<tbody>${board.rows.slice(0, MAX_ROWS).map((row) => line(row, siblings, board))}</tbody>
</table></div>
${board.rows.length > MAX_ROWS ? html`<p>The first ${MAX_ROWS} of ${board.rows.length} rows. A filter shows others.</p>` : ""}
${marked.length > 0 ? html`<p class="warning">* <a href="${link("/suspects", { cohort: board.cohort.key })}">Suspect</a>: failures there may be the tools' or the task's fault.</p>` : ""}`;
}

function withoutDefault({ cohorts }: View): Html {
  if (cohorts.length === 0) return html`<p>No complete trial has been uploaded yet.</p>`;
  return html`<p>Only people's own suites have been uploaded so far:</p>
<ul>${cohorts.map((item) => html`<li><a href="${link("/", { cohort: item.key })}">${oneLine(words.cohortLabel(item))}</a></li>`)}</ul>`;
}

export function boardPage(view: View, filters: Filters): Html {
  const { board } = view;
  const title = "Can this LLM really drive ComfyUI?";
  if (!board) return page(title, undefined, withoutDefault(view));
  const headroom = words.gigabytes(HEADROOM_BYTES);
  const unmeasured = view.allRows.filter(({ loadedBytes }) => loadedBytes === null).length;
  const fit = `Showing models whose whole loaded size leaves ${headroom} of ${filters.vram} GB for ComfyUI.${unmeasured > 0 ? ` Left out for having no measured size: ${unmeasured}.` : ""}`;
  return page(
    title,
    board.cohort.key,
    html`<p class="${board.cohort.kind === "real" ? "muted" : "warning"}">${oneLine(words.cohortLabel(board.cohort))}</p>
${filterForm(view, board, filters)}
${filters.vram ? html`<p>${fit}</p>` : bestByCard(view, board)}
${board.rows.length > 0 ? ranking(view, board) : html`<p>No model matches.</p>`}
<h2>Score against VRAM</h2>
${plot(board.rows.slice(0, MAX_ROWS), board.cohort.key, filters.vram)}
<h2>How to read this</h2>
<p>Each scenario gives 2 for a pass, 1 for a partial result and 0 for a failure, judged on what the server did. A score is the median of the owners' means; "=" marks a tie, which nudges, rounds and time then order. A fit counts the whole loaded model, and ${headroom} for ComfyUI.</p>
<p>A signature shows who sent a record, not that their machine was honest. A row is <b>provisional</b> while it has one owner, <b>reproduced</b> once most of several owners agree within a tenth of the maximum, and <b>disputed</b> if they do not.</p>
<small>${oneLine(words.cohortDetail(board.cohort))}</small>`,
  );
}
