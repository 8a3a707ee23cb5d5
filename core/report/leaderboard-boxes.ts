import { type Box, column, type Label, row, type Style, text } from "./boxes.ts";
import { HORIZON_WIDTH, horizonFigure, measureTracks, trackHeadings, trackPlots } from "./horizon-boxes.ts";
import { type Poster, type PosterRow, SLOTS } from "./poster.ts";
import { estimateWidth } from "./svg-text.ts";
import type { Theme } from "./theme.ts";
import type { Shade } from "./words.ts";

// The leaderboard as flex boxes, which satori lays out and draws.

const MIN_WIDTH = 1000;
/** All of a row but its cells, with the picture's margins. */
const BESIDE_CELLS = 640;
const BAR_WIDTH = 130;
const GAP = 4;
const LARGE_CELL = 32;
const SMALL_CELL = 18;
const MAX_LARGE_CELLS = 16;
/** A slanted name leans past its column, and a longer one would leave the picture. */
const MAX_SLANTED = 84;

function heading(poster: Poster, theme: Theme, cell: number): Box {
  const { subtitle, columns, tracks } = poster;
  const size = estimateWidth(subtitle, { size: 14 }) <= SLOTS.subtitle.room ? 14 : SLOTS.subtitle.size;
  const names = columns.map(({ name, suspect }) => ({
    text: suspect ? `${name} *` : name,
    size: SLOTS.column.size,
    bold: suspect,
    fill: suspect ? theme.warning : theme.muted,
  }));
  const longest = Math.max(0, ...names.map((name) => estimateWidth(name.text, name)));
  const turn = cell === LARGE_CELL && longest <= MAX_SLANTED ? 55 : 90;
  // A third more than the longest needs, for a wider font.
  const room = Math.min(longest * 1.3, turn === 90 ? SLOTS.column.room : MAX_SLANTED);
  const minHeight = Math.ceil(room * Math.sin((turn * Math.PI) / 180));
  return row(
    { justifyContent: "space-between", padding: "0 12px 8px" },
    column(
      { height: 70 },
      text({ text: "Comfy Arena", size: 30, bold: true, fill: theme.text }, { height: 38 }),
      text({ ...SLOTS.subtitle, text: subtitle, size, fill: theme.muted }, { height: 22 }),
    ),
    tracks.length > 0
      ? trackHeadings(poster, theme)
      : row({ gap: GAP, minHeight }, ...names.map((name) => text({ ...name, room, turn }, { width: cell }))),
  );
}

function model({ name, facts, distinction }: PosterRow, theme: Theme): Box {
  const size = estimateWidth(name, { size: 16, bold: true }) <= SLOTS.name.room ? 16 : SLOTS.name.size;
  return column(
    { margin: "9px 8px 9px 4px" },
    text({ ...SLOTS.name, text: name, size, fill: theme.text }, { height: 21 }),
    text({ ...SLOTS.facts, text: facts, fill: theme.muted }, { height: 15 }),
    distinction !== "" && text({ ...SLOTS.facts, text: distinction, fill: theme.accent }, { height: 15 }),
  );
}

function bar({ share, interval, cost, horizon, isScripted }: PosterRow, theme: Theme): Box {
  const spent = [horizon?.tokens ?? "", cost].filter(Boolean);
  const span = (from: number, to: number, style: Style): Box | false =>
    to > from && row({ marginLeft: from * BAR_WIDTH, width: (to - from) * BAR_WIDTH, borderRadius: 5, ...style });
  return column(
    { width: BAR_WIDTH, marginTop: spent.length > 1 ? 11 : 6, marginBottom: spent.length > 1 ? 5 : 0 },
    row(
      { height: 10, borderRadius: 5, backgroundColor: theme.fail },
      span(0, share, { backgroundColor: isScripted ? theme.muted : theme.accent }),
    ),
    row({ height: 2, marginTop: 3 }, interval !== null && span(...interval, { backgroundColor: theme.muted })),
    ...spent.map((line) => text({ ...SLOTS.facts, text: line, fill: theme.muted, room: BAR_WIDTH }, { height: 15 })),
  );
}

function total({ score, max }: PosterRow, theme: Theme): Box {
  const outOf = { text: `/${max}`, size: 12, fill: theme.muted };
  const room = 70 - Math.round(estimateWidth(outOf.text, outOf));
  const size = max < 100 ? 20 : 16;
  return row(
    { marginLeft: GAP, gap: 2 },
    text({ text: score, size, bold: true, fill: theme.text, anchor: "end", room }, {}),
    // Lowered to the score's baseline.
    text(outOf, { marginTop: size < 20 ? 2 : 4 }),
  );
}

function cells({ cells }: PosterRow, theme: Theme, side: number): Box {
  const inks = { pass: theme.onPass, partial: theme.onPartial, fail: theme.muted, blank: theme.muted };
  const size = side === LARGE_CELL ? 12 : 9;
  const squares = cells.map((cell) =>
    text(
      { text: cell.text, size, bold: true, fill: inks[cell.shade], anchor: "middle" },
      { width: side, height: side, borderRadius: Math.round(side / 5), backgroundColor: theme[cell.shade] },
    ),
  );
  return row({ marginLeft: "auto", gap: GAP }, ...squares);
}

function legend({ columns, tracks, rows }: Poster, theme: Theme): Box {
  const caption = (words: string, fill = theme.muted): Box =>
    text({ text: words, size: SLOTS.note.size, fill }, { marginRight: 14 + Math.round(words.length / 2) });
  const key = (shade: Shade, words: string): Box =>
    row({ gap: 6 }, row({ width: 12, height: 12, borderRadius: 2, backgroundColor: theme[shade] }), caption(words));
  return row(
    { height: 21, alignItems: "center" },
    ...(tracks.length > 0
      ? [
          key("pass", "trials that passed"),
          key("partial", "share of the job that was right"),
          caption("flat: not reached"),
        ]
      : [key("pass", "pass 2"), key("partial", "partial 1"), key("fail", "fail 0")]),
    rows.some(({ interval }) => interval) && caption("line: 95% interval"),
    rows.some(({ rank }) => rank.endsWith("=")) && caption("= tied on score"),
    columns.some(({ suspect }) => suspect) && caption("* suspect scenario", theme.warning),
  );
}

export function buildLeaderboard(poster: Poster, theme: Theme): { page: Box; width: number } {
  const cell = poster.columns.length <= MAX_LARGE_CELLS ? LARGE_CELL : SMALL_CELL;
  const hasTracks = poster.tracks.length > 0;
  const cellsWidth = hasTracks ? HORIZON_WIDTH + measureTracks(poster) : poster.columns.length * (cell + GAP);
  const width = Math.max(MIN_WIDTH, BESIDE_CELLS + cellsWidth);
  const band = { backgroundColor: theme.panel, borderRadius: 10 };
  const rows = poster.rows.map((shown, index) =>
    row(
      { alignItems: "center", padding: "0 12px", ...(index % 2 === 0 && band) },
      text({ text: shown.rank, size: 16, bold: true, fill: theme.muted, room: 32 }, {}),
      model(shown, theme),
      bar(shown, theme),
      total(shown, theme),
      ...(hasTracks ? [horizonFigure(shown, theme), trackPlots(shown, poster, theme)] : [cells(shown, theme, cell)]),
    ),
  );
  const empty: Label = { text: "No complete trials to rank.", size: 16, fill: theme.muted, anchor: "middle" };
  const notes = poster.notes.map((note) => text({ ...SLOTS.note, text: note, fill: theme.muted }, { height: 21 }));
  const sheet = column(
    { flexGrow: 1, padding: 24, borderRadius: 15, backgroundColor: theme.page },
    heading(poster, theme, cell),
    ...rows,
    rows.length === 0 && text(empty, { ...band, width: "100%", height: 84 }),
    column({ margin: "13px 12px -3px" }, rows.length > 0 && legend(poster, theme), ...notes),
  );
  return { page: row({ width, padding: 1, borderRadius: 16, backgroundColor: theme.line }, sheet), width };
}
