import { makeBadge } from "badge-maker";
import type { Row } from "../ranking/rows.ts";
import type { Cohort } from "../ranking/trial.ts";
import { oneLine } from "../record/text.ts";
import { scoreText, statusText } from "./words.ts";

const MAX_LABEL = 60;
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

/** With `ownerName`, the row is that owner's own trials, and nobody else's word gives it a status. */
export function scoreBadge(row: Row, cohort: Cohort, ownerName?: string): string {
  const share = row.score / row.max;
  const caveats = [
    cohort.kind !== "real" && cohort.kind,
    row.model.api === "baseline" && "scripted",
    row.model.api === "agent" && "agent",
    ownerName === undefined ? statusText(row) : `run by ${oneLine(ownerName)}`,
  ].filter(Boolean);
  return makeBadge({
    label: `Comfy Arena · ${[...oneLine(row.model.name)].slice(0, MAX_LABEL).join("")}`,
    message: `${scoreText(row)} ${caveats.join(", ")}`,
    color: COLOURS.find(({ from }) => share >= from)?.colour,
  });
}
