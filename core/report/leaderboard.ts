import type { SatoriNode } from "satori";
import { groupBy } from "../ranking/stats.ts";
import { figure } from "../record/text.ts";
import type { Label } from "./boxes.ts";
import { buildLeaderboard } from "./leaderboard-boxes.ts";
import type { Poster } from "./poster.ts";
import { escapeXml, estimateWidth, isolateDirections } from "./svg-text.ts";
import { THEMES, type ThemeName } from "./theme.ts";

// satori would draw text as outlines, in the fonts that it is given, or place it word by word, which tears right-to-left
// names apart. So each label is one <text> in the box that satori gave it, and the reader's fonts draw any script.
// There is no stylesheet: a strict content-security-policy, such as the hub's or GitHub's, would refuse it.

const FONTS = "Inter,-apple-system,BlinkMacSystemFont,'Segoe UI',Roboto,'Noto Sans',Helvetica,Arial,sans-serif";
/** Text that takes more of its room than this might not fit in a wide font, so its length is fixed. */
const NEARLY_FULL = 0.78;
/** satori gives every box a mask, which only boxes that hide their overflow use. */
const MASK = /<mask .*?<\/mask>/g;
/** satori draws a rounded box as a path of arcs, which is three times as long as a <rect>. */
const ROUNDED_BOX = /<path ([^>]*) d="M[^a"]*a([\d.]+)[^"]*"/g;

function element(
  name: string,
  attributes: Record<string, string | number | false | undefined>,
  markup: string,
): string {
  const pairs = Object.entries(attributes).map(([key, value]) =>
    value ? ` ${key}="${typeof value === "number" ? figure(value) : value}"` : "",
  );
  return `<${name}${pairs.join("")}>${markup}</${name}>`;
}

function drawLabel({ left, top, width, height, props }: SatoriNode): string {
  const label: Label = props.label;
  const { size, room, anchor, turn } = label;
  const content = escapeXml(isolateDirections(label.text));
  const x = anchor ? { middle: width / 2, end: width }[anchor] : 0;
  const baseline = top + height / 2 + size * 0.36;
  if (room === undefined) return element("text", { x: left + x, y: baseline }, content);

  const estimate = estimateWidth(label.text, label);
  const textLength = estimate > room * NEARLY_FULL && Math.min(estimate, room);
  const lengthAdjust = textLength && "spacingAndGlyphs";
  const ascent = size * 1.1;
  const text = element("text", { x: x + 1, y: ascent, textLength, lengthAdjust }, content);
  // An inner <svg> clips, so that not even a glyph of unforeseen size leaves its place. A pixel is spare at each end.
  const clip = (x: number, y: number): string =>
    element("svg", { x: x - 1, y: y - ascent, width: room + 2, height: size * 1.5 }, text);
  if (!turn) return clip(left, baseline);
  const start = left + width / 2 + (turn === 90 ? 4 : -1);
  return element("g", { transform: `translate(${start} ${top + height})rotate(-${turn})` }, clip(0, 0));
}

/** Labels that look alike share their attributes. */
function drawLabels(nodes: SatoriNode[]): string {
  const look = ({ props: { label } }: SatoriNode): Record<string, string | number> => ({
    "font-size": label.size,
    "font-weight": label.bold && 700,
    fill: label.fill,
    "text-anchor": label.anchor,
  });
  const alike = groupBy(nodes, (node) => Object.values(look(node)).join());
  const groups = alike.map((group) => element("g", look(group[0]), group.map(drawLabel).join("")));
  // Unhinted, so that text keeps its proportions where the picture is shown smaller.
  return element("g", { "font-family": FONTS, "text-rendering": "geometricPrecision" }, groups.join(""));
}

/** The picture in words, for screen readers. */
function describe({ subtitle, rows, columns, notes }: Poster): string {
  const ranking = rows.map(({ rank, name, facts, distinction, cost, score, max, horizon }) => {
    const about = [facts, distinction, horizon?.tokens, cost].filter(Boolean).join(" · ");
    const reach = horizon ? `, horizon ${horizon.text}${horizon.range && ` (${horizon.range})`}` : "";
    return `${rank} ${name} (${about}): ${score}/${max}${reach}.`;
  });
  const suspects = columns.filter(({ suspect }) => suspect).map(({ name }) => `Suspect scenario: ${name}.`);
  const description = [...ranking, ...suspects, ...notes].join(" ");
  return `<title>Comfy Arena: ${escapeXml(subtitle)}</title><desc>${escapeXml(description)}</desc>`;
}

/** A self-contained SVG document. */
export async function leaderboardSvg(poster: Poster, theme: ThemeName): Promise<string> {
  // Imported late: it compiles its WebAssembly as it loads, and most commands draw nothing.
  const { default: satori } = await import("satori");
  const { page, width } = buildLeaderboard(poster, THEMES[theme]);
  const labelled: SatoriNode[] = [];
  const onNodeDetected = (node: SatoriNode): void => {
    if (node.props.label?.text) labelled.push(node);
  };
  const svg = await satori(page, { width, fonts: [], onNodeDetected });
  return svg
    .replace(MASK, "")
    .replace(ROUNDED_BOX, '<rect $1 rx="$2"')
    .replace(">", () => ` role="img">${describe(poster)}`)
    .replace(/<\/svg>$/, (end) => drawLabels(labelled) + end);
}
