import { makeBadge } from "badge-maker";
import type { Row } from "../ranking/rows.ts";
import type { Cohort } from "../ranking/trial.ts";
import { oneLine } from "../record/text.ts";
import { horizonLine } from "./horizon-words.ts";
import { escapeXml, estimateWidth, isolateDirections, isPlain, shortenToFit } from "./svg-text.ts";
import { scoreText, statusText } from "./words.ts";

const PREFIX = "Comfy Arena · ";
/** Verdana at 11 pixels is as wide as other fonts at 12. */
const FONT = { size: 12 };
const MAX_NAME_WIDTH = 480;
/** A private-use character, and the width that badge-maker gives it. */
const BLANK = { char: "\ue000", width: 10.7 };
/** By the share of the maximum. */
const COLOURS = [
  { from: 0.85, colour: "#15803d" },
  { from: 0.6, colour: "#4d7c0f" },
  { from: 0.35, colour: "#b45309" },
  { from: 0, colour: "#b91c1c" },
];

/** A badge that only says something, such as that a model is unknown. */
export function noticeBadge(message: string): string {
  return makeBadge({ label: "Comfy Arena", message, color: "lightgrey" });
}

/**
 * badge-maker measures each character alone, and spreads the letters to fill that width, which tears joined scripts
 * apart. So it measures blanks in place of a name that is not plain, and the glyphs are scaled instead.
 */
function namedBadge(name: string, rest: { message: string; color?: string }): string {
  if (isPlain(name)) return makeBadge({ label: PREFIX + name, ...rest });
  const label = PREFIX + BLANK.char.repeat(Math.ceil(estimateWidth(name, FONT) / BLANK.width));
  return makeBadge({ label, ...rest })
    .replaceAll(" textLength=", ' lengthAdjust="spacingAndGlyphs" textLength=')
    .replaceAll(label, () => escapeXml(PREFIX + isolateDirections(name)));
}

/** With `ownerName`, the row is that owner's own trials, and nobody else's word gives it a status. */
export function scoreBadge(row: Row, cohort: Cohort, ownerName?: string): string {
  const share = row.score / row.max;
  const caveats = [
    cohort.kind !== "real" && cohort.kind,
    row.model.api === "baseline" && "scripted",
    row.model.api === "agent" && "agent",
    (ownerName === undefined || cohort.kind === "imported") && statusText(row),
    ownerName !== undefined && `run by ${oneLine(ownerName)}`,
  ].filter(Boolean);
  return namedBadge(shortenToFit(row.model.name, FONT, MAX_NAME_WIDTH), {
    message: [horizonLine(row), `${scoreText(row)} ${caveats.join(", ")}`].filter(Boolean).join(" · "),
    color: COLOURS.find(({ from }) => share >= from)?.colour,
  });
}
