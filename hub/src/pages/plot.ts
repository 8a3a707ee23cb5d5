import { html } from "hono/html";
import { GIB, HEADROOM_BYTES } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import { figure, oneLine } from "../../../core/record/text.ts";
import { gigabytes, scoreText } from "../../../core/render/words.ts";
import { type Html, link } from "./layout.ts";

const [WIDTH, HEIGHT, LEFT, BOTTOM, EDGE] = [440, 280, 34, 44, 16];

/** Score against loaded size. Each point carries its rank, so that the table is its legend. */
export function plot(rows: Row[], cohort: string, vram: number | undefined): Html {
  const points = rows.flatMap((row) => (row.loadedBytes === null ? [] : [{ row, size: row.loadedBytes / GIB }]));
  const max = points[0]?.row.max;
  if (!max) return html`<p class="muted">No model here has a measured size.</p>`;
  const room = vram && Math.max(0, vram - HEADROOM_BYTES / GIB);
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(Math.max(room ?? 0, ...points.map(({ size }) => size)) / 6)));
  const ticks = Math.floor(Math.max(room ?? 0, ...points.map(({ size }) => size)) / step) + 1;
  const x = (size: number): string => figure(LEFT + (size / (ticks * step)) * (WIDTH - LEFT - EDGE));
  const y = (score: number): string => figure(EDGE + (1 - score / max) * (HEIGHT - BOTTOM - EDGE));
  return html`<svg class="plot" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="group" aria-label="Score against loaded size">
${[0, 1, 2, 3, 4].map((quarter) => (quarter * max) / 4).map((score) => html`<line x1="${LEFT}" x2="${WIDTH - EDGE}" y1="${y(score)}" y2="${y(score)}"/><text x="${LEFT - 8}" y="${y(score)}" dy="4" text-anchor="end">${figure(score)}</text>`)}
${Array.from({ length: ticks + 1 }, (_, tick) => html`<text x="${x(tick * step)}" y="${HEIGHT - BOTTOM + 22}" text-anchor="middle">${tick * step}</text>`)}
<text x="${WIDTH / 2}" y="${HEIGHT - 3}" text-anchor="middle">Loaded size in GB${room ? "; dashed: what your card has room for" : ""}</text>
${room ? html`<line class="limit" x1="${x(room)}" x2="${x(room)}" y1="${y(0)}" y2="${y(max)}"/>` : ""}
${points.toReversed().map(({ row, size }) => html`<a href="${link("/model", { cohort, model: row.key })}"><title>${oneLine(row.model.name)}: ${scoreText(row)}, ${gigabytes(row.loadedBytes)}</title><circle cx="${x(size)}" cy="${y(row.score)}" r="10"/><text x="${x(size)}" y="${y(row.score)}" dy="4" text-anchor="middle">${row.rank}</text></a>`)}
</svg>`;
}
