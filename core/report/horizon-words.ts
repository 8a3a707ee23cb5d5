import type { Horizon, TrackHorizon } from "../ranking/horizon.ts";
import type { Row } from "../ranking/rows.ts";
import type { ModelLimit } from "../ranking/tracks.ts";
import { figure, plural } from "../record/text.ts";

export const ABOUT_HORIZON =
  "The size of job that a model gets right, such as the number of review notes. It doubles with each size that is " +
  "passed, so passing 1, 2 and 4 gives 4.";

const LIMIT_NAMES: Record<ModelLimit, string> = { endedByWindow: "context window", endedByOutput: "output limit" };

export function sizeText(size: number, { largest }: Pick<Horizon, "largest">): string {
  if (size < 1) return "below 1";
  return size >= largest ? `${figure(largest)} or more` : figure(size, size < 10 ? 1 : 0);
}

export function horizonText(horizon: Horizon): string {
  return sizeText(horizon.size, horizon);
}

/** Empty under three trials. */
export function horizonRangeText(horizon: Horizon): string {
  return [...new Set(horizon.interval?.map((size) => sizeText(size, horizon)))].join(" to ");
}

/** For a line of its own, as in "horizon 11, 95%: 6.3 to 20". Empty where the suite has no tracks. */
export function horizonLine({ horizon }: Pick<Row, "horizon">): string {
  if (!horizon) return "";
  return `horizon ${horizonText(horizon)}${horizon.interval ? `, 95%: ${horizonRangeText(horizon)}` : ""}`;
}

/** Which tracks the model's own limits ended, as sentences. */
export function limitsText({ horizon, trials }: Pick<Row, "horizon" | "trials">): string {
  const sentences = (Object.keys(LIMIT_NAMES) as ModelLimit[]).flatMap((limit) => {
    const told = (track: TrackHorizon): string => `${track.name} in ${track[limit]} of ${plural(trials, "trial")}`;
    const ended = horizon?.tracks.filter((track) => track[limit] > 0).map(told) ?? [];
    return ended.length > 0 ? [`Its ${LIMIT_NAMES[limit]} ended ${ended.join(", ")}.`] : [];
  });
  return sentences.length > 0 ? `${sentences.join(" ")} A larger one may take it further.` : "";
}
