import type { Cell } from "../../ranking/rows.ts";
import { listTracks, type Track } from "../../ranking/tracks.ts";
import type { Cohort } from "../../ranking/trial.ts";
import { ABOUT_HORIZON, limitsText, sizeText } from "../horizon-words.ts";
import { bullets, section, table } from "../markdown.ts";
import { percent } from "../words.ts";
import type { Entry } from "./entries.ts";

function stepText({ passes, attempts, share }: Cell): string {
  if (attempts === 0) return "";
  return `${passes}/${attempts}${passes < attempts && share !== undefined ? ` (${percent(share)})` : ""}`;
}

/** Success against size, track by track. Empty where the suite has no tracks. */
export function tracks(cohort: Cohort, entries: Entry[]): string {
  const all = listTracks(cohort);
  if (all.length === 0 || entries.length === 0) return "";
  const sizes = [...new Set(all.flatMap(({ steps }) => steps.map(({ size }) => size)))];
  const lineOf = ({ row: { horizon, cells }, name }: Entry, track: Track, place: number): string[] => {
    const own = horizon?.tracks[place];
    const steps = sizes.map((size) => {
      const id = track.steps.find((step) => step.size === size)?.scenario;
      const cell = cells.find(({ scenario }) => scenario === id);
      return cell ? stepText(cell) : "not offered";
    });
    return [place === 0 ? name : "", track.name, own ? `**${sizeText(own.size, horizon)}**` : "", ...steps];
  };
  return section(
    "### Success against size",
    table(
      ["Model", "Track", "Horizon", ...sizes.map(String)],
      entries.flatMap((entry) => all.map((track, place) => lineOf(entry, track, place))),
    ),
    "A cell has the passes, of the trials that reached that size. In brackets is the share: how much of the job " +
      `was right, on average. An empty size was not reached. Horizon: ${ABOUT_HORIZON.replace("The", "the")}`,
    bullets(entries.filter(({ row }) => limitsText(row)).map(({ row, name }) => `${name}: ${limitsText(row)}`)),
  );
}
