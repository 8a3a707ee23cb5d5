import type { Box, Drawing, Label } from "./drawing.ts";
import { widthOf } from "./lettering.ts";
import { type Poster, type PosterRow, SLOTS } from "./poster.ts";
import type { Theme } from "./theme.ts";
import type { Shade } from "./words.ts";

const MIN_WIDTH = 1000;
/** From the picture's edge to a row's band, and to its text. */
const MARGIN = 25;
const INSET = 37;
const NAME_X = 73;
const BAR_X = 389;
const BAR_WIDTH = 130;
const SCORE_END = 595;
/** All of a row but its cells, with the picture's margins. */
const BESIDE_CELLS = 640;

const ROW_HEIGHT = 54;
/** Of a line under a model's name, and of a note. */
const FACTS_HEIGHT = 15;
const NOTE_HEIGHT = 21;
const MIN_HEADING_HEIGHT = 78;

const GAP = 4;
const LARGE_CELL = 32;
const SMALL_CELL = 18;
const MAX_LARGE_CELLS = 16;
/** A slanted name leans past its column, and a longer one would leave the picture. */
const MAX_SLANTED = 84;

/** What the parts of a picture share, and add to. */
interface Sheet {
  theme: Theme;
  width: number;
  /** The side of a scenario's square, and the left edge of the first. */
  cell: number;
  cellsX: number;
  boxes: Box[];
  labels: Label[];
}

// Each part starts at `top`, and returns where it ends.

function drawHeading({ theme, cell, cellsX, labels }: Sheet, { subtitle, columns }: Poster, top: number): number {
  const size = widthOf(subtitle, { size: 14 }) <= SLOTS.subtitle.room ? 14 : SLOTS.subtitle.size;
  labels.push(
    { text: "Comfy Arena", x: INSET, y: top + 29, size: 30, bold: true, fill: theme.text },
    { ...SLOTS.subtitle, text: subtitle, x: INSET, y: top + 54, size, fill: theme.muted },
  );

  const names = columns.map(({ name, suspect }) => ({
    text: suspect ? `${name} *` : name,
    size: SLOTS.column.size,
    bold: suspect,
    fill: suspect ? theme.warning : theme.muted,
  }));
  const longest = Math.max(0, ...names.map((name) => widthOf(name.text, name)));
  const turn = cell === LARGE_CELL && longest <= MAX_SLANTED ? 55 : 90;
  // A third more than the longest needs, for a wider font.
  const room = Math.min(longest * 1.3, turn === 90 ? SLOTS.column.room : MAX_SLANTED);
  const rise = room * Math.sin((turn * Math.PI) / 180);
  const bottom = top + Math.ceil(Math.max(MIN_HEADING_HEIGHT, rise + 8));
  names.forEach((name, index) => {
    const middle = cellsX + index * (cell + GAP) + cell / 2;
    labels.push({ ...name, x: turn === 90 ? middle + 4 : middle - 1, y: bottom - 8, room, turn });
  });
  return bottom;
}

function drawName({ theme, labels }: Sheet, { name, facts, distinction }: PosterRow, top: number): void {
  const size = widthOf(name, { size: 16, bold: true }) <= SLOTS.name.room ? 16 : SLOTS.name.size;
  labels.push(
    { ...SLOTS.name, text: name, x: NAME_X, y: top + 25, size, fill: theme.text },
    { ...SLOTS.facts, text: facts, x: NAME_X, y: top + 42, fill: theme.muted },
    { ...SLOTS.facts, text: distinction, x: NAME_X, y: top + 42 + FACTS_HEIGHT, fill: theme.accent },
  );
}

function drawBar({ theme, boxes, labels }: Sheet, { share, interval, cost }: PosterRow, middle: number): void {
  const span = (from: number, to: number, y: number, height: number, fill: string): void => {
    const width = (to - from) * BAR_WIDTH;
    if (width > 0) boxes.push({ x: BAR_X + from * BAR_WIDTH, y, width, height, radius: height / 2, fill });
  };
  const top = middle - (cost ? 12 : 5);
  span(0, 1, top, 10, theme.fail);
  span(0, share, top, 10, theme.accent);
  if (interval) span(...interval, top + 13, 2, theme.muted);
  labels.push({ text: cost, x: BAR_X, y: middle + 15, size: SLOTS.facts.size, fill: theme.muted, room: BAR_WIDTH });
}

function drawScore({ theme, labels }: Sheet, { score, max }: PosterRow, middle: number): void {
  const outOf = { text: `/${max}`, size: 12, fill: theme.muted };
  const x = SCORE_END - widthOf(outOf.text, outOf);
  const y = middle + 7;
  const room = x - (BAR_X + BAR_WIDTH + GAP);
  labels.push(
    { text: score, x: x - 1, y, size: max < 100 ? 20 : 16, bold: true, fill: theme.text, anchor: "end", room },
    { ...outOf, x, y },
  );
}

function drawCells({ theme, cell, cellsX, boxes, labels }: Sheet, { cells }: PosterRow, middle: number): void {
  const inks = { pass: theme.onPass, partial: theme.onPartial, fail: theme.muted, blank: theme.muted };
  const size = cell === LARGE_CELL ? 12 : 9;
  const y = middle + size * 0.36;
  cells.forEach(({ shade, text }, index) => {
    const x = cellsX + index * (cell + GAP);
    boxes.push({
      x,
      y: middle - cell / 2,
      width: cell,
      height: cell,
      radius: Math.round(cell / 5),
      fill: theme[shade],
    });
    labels.push({ text, x: x + cell / 2, y, size, bold: true, fill: inks[shade], anchor: "middle" });
  });
}

function drawBand({ theme, width, boxes }: Sheet, top: number, height: number): void {
  boxes.push({ x: MARGIN, y: top, width: width - 2 * MARGIN, height, radius: 10, fill: theme.panel });
}

function drawRows(sheet: Sheet, { rows }: Poster, top: number): number {
  const { theme, labels } = sheet;
  const room = NAME_X - INSET - GAP;
  let y = top;
  rows.forEach((row, index) => {
    const height = ROW_HEIGHT + (row.distinction ? FACTS_HEIGHT : 0);
    const middle = y + Math.floor(height / 2);
    if (index % 2 === 0) drawBand(sheet, y, height);
    labels.push({ text: row.rank, x: INSET, y: middle + 6, size: 16, bold: true, fill: theme.muted, room });
    drawName(sheet, row, y);
    drawBar(sheet, row, middle);
    drawScore(sheet, row, middle);
    drawCells(sheet, row, middle);
    y += height;
  });
  return y;
}

function drawNoRows(sheet: Sheet, top: number): number {
  const height = 84;
  const text = "No complete trials to rank.";
  drawBand(sheet, top, height);
  sheet.labels.push({ text, x: sheet.width / 2, y: top + 48, size: 16, fill: sheet.theme.muted, anchor: "middle" });
  return top + height;
}

function drawLegend({ theme, boxes, labels }: Sheet, { columns, rows }: Poster, top: number): number {
  const { size } = SLOTS.note;
  const y = top + NOTE_HEIGHT;
  let x = INSET;
  const write = (text: string, fill = theme.muted): void => {
    labels.push({ text, x, y, size, fill });
    x += Math.round(widthOf(text, { size }) * 1.1) + 14;
  };
  const key = (shade: Shade, text: string): void => {
    boxes.push({ x, y: y - 10, width: 12, height: 12, radius: 2, fill: theme[shade] });
    x += 18;
    write(text);
  };
  key("pass", "pass 2");
  key("partial", "partial 1");
  key("fail", "fail 0");
  if (rows.some(({ interval }) => interval)) write("line: 95% interval");
  if (rows.some(({ rank }) => rank.endsWith("="))) write("= tied on score");
  if (columns.some(({ suspect }) => suspect)) write("* suspect scenario", theme.warning);
  return y;
}

function drawNotes({ theme, labels }: Sheet, { notes }: Poster, top: number): number {
  notes.forEach((text, index) => {
    labels.push({ ...SLOTS.note, text, x: INSET, y: top + (index + 1) * NOTE_HEIGHT, fill: theme.muted });
  });
  return top + notes.length * NOTE_HEIGHT;
}

export function drawingOf(poster: Poster, theme: Theme): Drawing {
  const count = poster.columns.length;
  const cell = count <= MAX_LARGE_CELLS ? LARGE_CELL : SMALL_CELL;
  const cellsWidth = count * (cell + GAP);
  const width = Math.max(MIN_WIDTH, BESIDE_CELLS + cellsWidth);
  const sheet: Sheet = { theme, width, cell, cellsX: width - INSET - cellsWidth + GAP, boxes: [], labels: [] };

  const hasRows = poster.rows.length > 0;
  let y = drawHeading(sheet, poster, MARGIN);
  y = (hasRows ? drawRows(sheet, poster, y) : drawNoRows(sheet, y)) + 7;
  if (hasRows) y = drawLegend(sheet, poster, y);
  const height = drawNotes(sheet, poster, y) + 28;

  const page = { x: 0.5, y: 0.5, width: width - 1, height: height - 1, radius: 16 };
  const boxes = [{ ...page, fill: theme.page, stroke: theme.line }, ...sheet.boxes];
  return { width, height, boxes, labels: sheet.labels.filter(({ text }) => text) };
}
