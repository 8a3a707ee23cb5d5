import { makeBadge } from "badge-maker";
import type { Row } from "../ranking/rows.ts";
import type { Cohort } from "../ranking/trial.ts";
import { oneLine } from "../record/text.ts";
import { scoreText } from "./words.ts";

const MAX_LABEL = 60;

/** A badge that only says something, such as that a model is unknown. */
export function noticeBadge(message: string): string {
  return makeBadge({ label: "Comfy Arena", message, color: "lightgrey" });
}

export function scoreBadge(row: Row, cohort: Cohort): string {
  const share = row.score / row.max;
  const caveats = [
    cohort.kind !== "real" && cohort.kind,
    row.model.api === "baseline" && "scripted",
    row.status,
  ].filter(Boolean);
  return makeBadge({
    label: `Comfy Arena · ${[...oneLine(row.model.name)].slice(0, MAX_LABEL).join("")}`,
    message: `${scoreText(row)} ${caveats.join(", ")}`,
    color: share >= 0.85 ? "#15803d" : share >= 0.6 ? "#4d7c0f" : share >= 0.35 ? "#b45309" : "#b91c1c",
  });
}
