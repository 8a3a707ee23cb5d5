import { groupBy } from "../ranking/stats.ts";
import { type Attributes, element, escaped, type Label, placeOf, startOf, svgOf } from "./drawing.ts";
import { drawingOf } from "./layout.ts";
import { isolated, widthOf } from "./lettering.ts";
import type { Poster } from "./poster.ts";
import { THEMES, type ThemeName } from "./theme.ts";

// The text is real text, which the viewer's fonts draw in any script. There is no stylesheet: a strict
// content-security-policy, such as the hub's or GitHub's, would refuse it.

const FONTS = "Inter,-apple-system,BlinkMacSystemFont,'Segoe UI',Roboto,'Noto Sans',Helvetica,Arial,sans-serif";
/** Text that takes more of its room than this might not fit in a wide font, so its length is fixed. */
const NEARLY_FULL = 0.78;
/** In ems: how far a line's window reaches above its baseline, and its height. */
const ASCENT = 1.1;
const LINE_HEIGHT = 1.5;

function textOf(label: Label): string {
  const { x, y, size, room } = label;
  const content = escaped(isolated(label.text));
  if (room === undefined) return element("text", { x, y }, content);

  const width = widthOf(label.text, label);
  const length = width > room * NEARLY_FULL && { textLength: Math.min(width, room), lengthAdjust: "spacingAndGlyphs" };
  // An inner <svg> clips, so that not even a glyph of unforeseen size leaves its place. A pixel is spare at each end.
  const [left, ascent] = [startOf(label, room) - 1, size * ASCENT];
  const text = element("text", { x: -left, y: ascent, ...length }, content);
  const window = { width: room + 2, height: size * LINE_HEIGHT };
  if (!label.turn) return element("svg", { x: x + left, y: y - ascent, ...window }, text);
  return element("g", { transform: placeOf(label) }, element("svg", { x: left, y: -ascent, ...window }, text));
}

function styleOf({ size, bold, fill, anchor }: Label): Attributes {
  return { "font-size": size, "font-weight": bold && 700, fill, "text-anchor": anchor };
}

/** The picture in words, for screen readers. */
function descriptionOf({ rows, columns, notes }: Poster): string {
  const ranking = rows.map(({ rank, name, facts, distinction, cost, score, max }) => {
    const about = [facts, distinction, cost].filter(Boolean).join(" · ");
    return `${rank} ${name} (${about}): ${score}/${max}.`;
  });
  const suspects = columns.filter(({ suspect }) => suspect).map(({ name }) => `Suspect scenario: ${name}.`);
  return [...ranking, ...suspects, ...notes].join(" ");
}

/** A self-contained SVG document. */
export function leaderboardSvg(poster: Poster, theme: ThemeName): string {
  const drawing = drawingOf(poster, THEMES[theme]);
  const alike = groupBy(drawing.labels, (label) => Object.values(styleOf(label)).join());
  const groups = alike.map((labels) => element("g", styleOf(labels[0]), labels.map(textOf).join("")));
  // Unhinted, so that text keeps its proportions where the picture is shown smaller.
  const lettering = element("g", { "font-family": FONTS, "text-rendering": "geometricPrecision" }, groups.join(""));
  const head = `<title>Comfy Arena: ${escaped(poster.subtitle)}</title><desc>${escaped(descriptionOf(poster))}</desc>`;
  return svgOf(drawing, lettering, head);
}
