import { html } from "hono/html";
import type { Font, default as satori } from "satori";
import type { Poster } from "./poster.ts";
import { THEMES, type Theme, type ThemeName } from "./theme.ts";
import type { Shade } from "./words.ts";

/** Raise it when the drawing changes: hubs keep pictures by it. */
export const DRAWING_VERSION = 2;

/** satori and its fonts, which each runtime loads in its own way. */
export interface Typesetter {
  satori: typeof satori;
  fonts: Font[];
}

export function typesetterOf(draw: typeof satori, regular: ArrayBuffer, bold: ArrayBuffer): Typesetter {
  return {
    satori: draw,
    fonts: [
      { name: "Inter", data: regular, weight: 400 },
      { name: "Inter", data: bold, weight: 700 },
    ],
  };
}

/** From the picture's edge to its text. */
export const INSET = 37;
const MIN_WIDTH = 1000;
/** All of a row but its cells, with the picture's margins. */
const BESIDE_CELLS = 640;
const BAR = 130;
const GAP = 4;
const MAX_LARGE_CELLS = 16;

/** The sizes that follow from the number of scenarios and the length of their names. */
interface Layout {
  width: number;
  cell: number;
  /** A column's name: its longest length, and its turn from the level. */
  label: { length: number; degrees: number };
}

function layoutOf({ columns }: Poster): Layout {
  const longest = Math.max(0, ...columns.map(({ name }) => name.length));
  const cell = columns.length <= MAX_LARGE_CELLS ? 32 : 18;
  // A slanted name leans past its column, and a long one would leave the picture.
  const label = { length: Math.max(90, 7.5 * (longest + 2)), degrees: longest <= 10 && cell === 32 ? 55 : 90 };
  return { width: Math.max(MIN_WIDTH, BESIDE_CELLS + columns.length * (cell + GAP)), cell, label };
}

type Style = Record<string, string | number>;
type Child = Box | string | false;
interface Box {
  type: "div";
  key: null;
  props: { style: Style; children: Child | Child[] };
}

function box(style: Style, ...children: Child[]): Box {
  const shown = children.filter((child) => child !== false);
  return { type: "div", key: null, props: { style: { display: "flex", ...style }, children: shown } };
}

function swatch(theme: Theme, shade: Shade, text: string, size: number): Box {
  const color = { pass: theme.onPass, partial: theme.onPartial, fail: theme.muted, blank: theme.muted }[shade];
  const centred = { alignItems: "center", justifyContent: "center" };
  return box(
    {
      width: size,
      height: size,
      borderRadius: size / 5,
      background: theme[shade],
      color,
      fontSize: size > 20 ? 12 : 9,
      fontWeight: 700,
      ...centred,
    },
    text,
  );
}

function bar(theme: Theme, { share, interval }: Poster["rows"][number]): Box {
  const span = (from: number, to: number, style: Style): Box | false =>
    to > from && box({ position: "absolute", left: from * BAR, width: (to - from) * BAR, ...style });
  return box(
    { position: "relative", width: BAR, height: 18 },
    span(0, 1, { top: 4, height: 10, borderRadius: 5, background: theme.fail }),
    span(0, share, { top: 4, height: 10, borderRadius: 5, background: theme.accent }),
    interval !== null && span(...interval, { top: 17, height: 2, background: theme.muted }),
  );
}

function line(theme: Theme, { cell }: Layout, row: Poster["rows"][number], index: number): Box {
  const oneLine = { display: "block", whiteSpace: "nowrap", overflow: "hidden", textOverflow: "ellipsis" };
  const text = (style: Style, content: string): Box => ({
    type: "div",
    key: null,
    props: { style: { ...oneLine, ...style }, children: content },
  });
  return box(
    {
      alignItems: "center",
      height: 54,
      padding: "0 12px",
      borderRadius: 10,
      background: index % 2 ? theme.page : theme.panel,
    },
    box({ width: 36, fontSize: 16, fontWeight: 700, color: theme.muted }, row.rank),
    box(
      { flexDirection: "column", width: 316, paddingRight: 8 },
      text({ fontSize: row.name.length > 30 ? 13 : 16, fontWeight: 700 }, row.name),
      text({ fontSize: 11.5, color: theme.muted, marginTop: 2 }, row.facts),
    ),
    bar(theme, row),
    box(
      { width: 76, justifyContent: "flex-end", alignItems: "baseline" },
      box({ fontSize: 20, fontWeight: 700 }, row.score),
      box({ fontSize: 12, color: theme.muted }, `/${row.max}`),
    ),
    box(
      { flexGrow: 1, justifyContent: "flex-end", gap: GAP },
      ...row.cells.map(({ shade, text: score }) => swatch(theme, shade, score, cell)),
    ),
  );
}

function heading(theme: Theme, { cell, label }: Layout, { subtitle, columns }: Poster): Box {
  const turn = (label.degrees * Math.PI) / 180;
  const [across, up] = [label.length * Math.cos(turn), label.length * Math.sin(turn)];
  const labels = columns.map(({ name, suspect }) =>
    box(
      { position: "relative", width: cell, height: 20 },
      box(
        {
          position: "absolute",
          // It turns about its centre; these put its first letter over the column.
          left: (cell + across - label.length) / 2 - (across > 1 ? 3 : 0),
          bottom: up / 2 - 6,
          width: label.length,
          whiteSpace: "nowrap",
          fontSize: 12,
          color: suspect ? theme.warning : theme.muted,
          fontWeight: suspect ? 700 : 400,
          transform: `rotate(-${label.degrees}deg)`,
        },
        suspect ? `${name} *` : name,
      ),
    ),
  );
  return box(
    { justifyContent: "space-between", alignItems: "flex-end", height: up + 18, padding: "0 12px", marginBottom: 8 },
    box(
      { flexDirection: "column", alignSelf: "flex-start", width: 550 },
      box({ fontSize: 30, fontWeight: 700, letterSpacing: -0.5 }, "Comfy Arena"),
      box({ fontSize: 14, color: theme.muted, marginTop: 4 }, subtitle),
    ),
    box({ gap: GAP }, ...labels),
  );
}

function legend(theme: Theme, { notes, columns, rows }: Poster): Box {
  const key = (shade: Shade, text: string): Box =>
    box({ alignItems: "center", gap: 6 }, swatch(theme, shade, "", 12), box({}, text));
  return box(
    { flexDirection: "column", gap: 6, padding: "16px 12px 0", fontSize: 12, color: theme.muted },
    rows.length > 0 &&
      box(
        { gap: 16 },
        key("pass", "pass 2"),
        key("partial", "partial 1"),
        key("fail", "fail 0"),
        rows.some(({ interval }) => interval) && box({}, "line: 95% interval"),
        rows.some(({ rank }) => rank.endsWith("=")) && box({}, "= tied on score"),
        columns.some(({ suspect }) => suspect) && box({ color: theme.warning }, "* suspect scenario"),
      ),
    ...notes.map((note) => box({ minHeight: 15 }, note)),
  );
}

/** A self-contained SVG: its text is drawn as outlines, and repeated in words for screen readers. */
export async function drawLeaderboard(poster: Poster, themeName: ThemeName, typesetter: Typesetter): Promise<string> {
  const theme = THEMES[themeName];
  const layout = layoutOf(poster);
  const empty = box(
    { justifyContent: "center", padding: 32, borderRadius: 10, background: theme.panel, color: theme.muted },
    "No complete trials to rank.",
  );
  const picture = box(
    {
      flexDirection: "column",
      width: layout.width,
      padding: 24,
      borderRadius: 16,
      border: `1px solid ${theme.line}`,
      background: theme.page,
      color: theme.text,
    },
    heading(theme, layout, poster),
    ...(poster.rows.length > 0 ? poster.rows.map((row, index) => line(theme, layout, row, index)) : [empty]),
    legend(theme, poster),
  );
  const svg = await typesetter.satori(picture, { width: layout.width, fonts: typesetter.fonts });
  const suspects = poster.columns.filter(({ suspect }) => suspect).map(({ name }) => `Suspect scenario: ${name}.`);
  const told = [
    ...poster.rows.map(({ rank, name, facts, score, max }) => `${rank} ${name} (${facts}): ${score}/${max}.`),
    ...suspects,
    ...poster.notes,
  ];
  const labels = await html`<title>Comfy Arena: ${poster.subtitle}</title><desc>${told.join(" ")}</desc>`;
  return svg.replace(/^<svg ([^>]*)>/, (_tag, attributes) => `<svg role="img" ${attributes}>${labels}`);
}
