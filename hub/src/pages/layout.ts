import { html } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";
import type { Cell, Row } from "../../../core/ranking/rows.ts";
import { figure, oneLine } from "../../../core/record/text.ts";
import { shadeOf } from "../../../core/render/words.ts";

// Every value in an `html` template is escaped, and no page uses `raw`. Pages carry no script, and their policy allows none.
export type Html = HtmlEscapedString | Promise<HtmlEscapedString>;

export function link(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function modelLink(cohort: string, row: Pick<Row, "key" | "model">): Html {
  return html`<a href="${link("/model", { cohort, model: row.key })}">${oneLine(row.model.name) || "(no name)"}</a>`;
}

export interface Page {
  title: string;
  cohort: string | undefined;
  content: Html;
}

export function page(title: string, cohort: string | undefined, content: Html): Page {
  return { title, cohort, content };
}

const REBUILD_DUE = html`<p class="warning" role="status">A rebuild is due. Until the hub's operator has run it, some verdicts and rows may be out of date.</p>`;

export function render({ title, cohort, content }: Page, rebuildDue = false): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${oneLine(title)} · Comfy Arena</title>
<link rel="stylesheet" href="/style.css">
<link rel="icon" href="/icon.svg">
</head>
<body>
<nav><a href="${link("/", { cohort })}">Comfy Arena</a><a href="${link("/suspects", { cohort })}">Suspects</a><a href="${link("/embed", { cohort })}">Embed</a></nav>
<main>
${rebuildDue ? REBUILD_DUE : ""}
<h1>${oneLine(title)}</h1>
${content}
</main>
</body>
</html>`;
}

/** Labels and values, less those that are not known. */
export function facts(pairs: [string, string | Html | null | undefined | false][]): Html {
  return html`<dl>${pairs.map(([label, value]) => (value ? html`<dt>${label}</dt><dd>${value}</dd>` : ""))}</dl>`;
}

export function table(headings: string[], rows: (string | Html)[][]): Html {
  return html`<div class="scroll"><table>
<thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${rows.map(([first, ...rest]) => html`<tr><th scope="row">${first}</th>${rest.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
</table></div>`;
}

export function cellGrid(cells: Cell[]): Html {
  const square = (cell: Cell): Html =>
    html`<span class="${shadeOf(cell)}" title="${cell.scenario}: passed ${cell.passes} of ${cell.attempts}">${cell.score === null ? "" : figure(cell.score)}</span>`;
  return html`<div class="grid">${cells.map(square)}</div>`;
}

/** One click selects all of it. */
export function snippet(label: string, text: string): Html {
  return html`<small>${label}</small><pre class="snippet" tabindex="0">${text}</pre>`;
}
