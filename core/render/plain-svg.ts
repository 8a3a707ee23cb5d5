import { html } from "hono/html";
import { INSET } from "./leaderboard.ts";
import type { Poster } from "./poster.ts";
import { THEMES, type ThemeName } from "./theme.ts";

// SVG in the viewer's own font, which takes no typesetting.

const FONT = "Inter, system-ui, sans-serif";
const WIDTH = 1000;
const LINE = 26;
/** From the bottom edge to the baseline of the last note. */
const LAST_BASELINE = 28;

/** As a poster's last note, this draws an empty line for `withLastNote` to fill. */
export const LAST_NOTE = "";

export async function withLastNote(svg: string, note: string, themeName: ThemeName): Promise<string> {
  const height = Number(svg.match(/ height="([\d.]+)"/)?.[1]);
  const { muted } = THEMES[themeName];
  const text =
    await html`<text x="${INSET}" y="${height - LAST_BASELINE}" font-family="${FONT}" font-size="12" fill="${muted}">${note}</text>`;
  const told = await html`${note}</desc>`;
  return `${svg.replace("</desc>", () => told).slice(0, -"</svg>".length)}${text}</svg>`;
}

/** A poster's ranks, names, scores and notes, without its bars and its grid. */
export async function drawPlainly({ subtitle, rows, columns, notes }: Poster, themeName: ThemeName): Promise<string> {
  const { page, line, text, muted } = THEMES[themeName];
  const suspects = columns.filter(({ suspect }) => suspect).map(({ name }) => `Suspect scenario: ${name}.`);
  const below = [...suspects, ...notes];
  const baseline = (index: number): number => 100 + LINE * index;
  const height = baseline(rows.length + below.length - 1) + LAST_BASELINE;
  const lines = rows.map(({ rank, name, facts, score, max }, index) => {
    const y = baseline(index);
    return html`<text x="${INSET}" y="${y}">${rank}</text><text x="80" y="${y}" font-weight="700">${name}</text><text x="480" y="${y}" font-size="12" fill="${muted}">${facts}</text><text x="${WIDTH - INSET}" y="${y}" text-anchor="end" font-weight="700">${score}/${max}</text>`;
  });
  const footer = below.map(
    (note, index) =>
      html`<text x="${INSET}" y="${baseline(rows.length + index)}" font-size="12" fill="${muted}">${note}</text>`,
  );
  return String(
    await html`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="${FONT}" font-size="15" fill="${text}"><title>Comfy Arena: ${subtitle}</title><desc></desc><rect x=".5" y=".5" width="${WIDTH - 1}" height="${height - 1}" rx="16" fill="${page}" stroke="${line}"/><text x="${INSET}" y="46" font-size="26" font-weight="700">Comfy Arena</text><text x="${INSET}" y="68" font-size="14" fill="${muted}">${subtitle}</text>${lines}${footer}</svg>`,
  );
}
