import { MIN_TRIALS_FOR_INTERVAL } from "../ranking/interval.ts";
import { type Difference, isClear, MAX_MORE_TRIALS, type Versus } from "../ranking/versus.ts";
import { figure, plural } from "../record/text.ts";

/** To one decimal, but never 0 for a value that is not: which side of 0 a bound lies on is the verdict. */
function amount(value: number): string {
  const size = Math.abs(Number(value.toFixed(9)));
  return size < 0.05 ? String(Number(size.toPrecision(1))) : figure(size);
}

function signed(value: number): string {
  if (amount(value) === "0") return "0";
  return `${value > 0 ? "+" : "-"}${amount(value)}`;
}

function points(value: number): string {
  return `${amount(value)} ${amount(value) === "1" ? "point" : "points"}`;
}

function gapText(difference: number, nameA: string, nameB: string): string {
  if (amount(difference) === "0") return `${nameA} scores the same as ${nameB}`;
  return `${nameA} scores ${points(difference)} ${difference > 0 ? "more" : "less"} than ${nameB}`;
}

function basisText({ seeds }: Difference): string {
  return seeds > 0 ? `over ${plural(seeds, "shared seed")}` : "over all their trials";
}

function judge(gap: Difference): "better" | "worse" | "no clear difference" | "too few trials to tell" {
  if (isClear(gap)) return gap.difference > 0 ? "better" : "worse";
  return gap.interval ? "no clear difference" : "too few trials to tell";
}

/** A's gap to B, to stand beside A. */
export function gapBrief(gap: Difference): string {
  const { difference, interval } = gap;
  const verdict = judge(gap);
  if (!interval) return `${signed(difference)}, ${verdict}`;
  const bound = verdict === "no clear difference" && interval[0] >= -2 ? ", and at most one scenario worse" : "";
  return `${signed(difference)} (95%: ${interval.map(signed).join(" to ")}), ${verdict}${bound}`;
}

export function gapLine(gap: Difference, nameA: string, nameB: string): string {
  return `${nameA} against ${nameB}, ${basisText(gap)}: ${gapBrief(gap)}.`;
}

function adviceText(gap: Difference, { seeds, moreTrials }: Versus): string {
  if (isClear(gap)) return "No more trials are needed to tell which is better.";
  if (seeds < MIN_TRIALS_FOR_INTERVAL)
    return `Play both on at least ${plural(MIN_TRIALS_FOR_INTERVAL - seeds, "more seed")} to compare them seed by seed.`;
  if (gap.seeds === 0)
    return "The shared seeds are set aside: they disagree with the scores, where each owner counts once.";
  if (moreTrials !== null)
    return `If the gap is real and stays this size, about ${plural(moreTrials, "more trial")} of each, on the same seeds, would settle it.`;
  if (amount(gap.difference) === "0") return "With no gap so far, nobody can say how many more trials would show one.";
  return `A gap this small would take over ${MAX_MORE_TRIALS} more trials of each to settle.`;
}

/** Two sentences: the verdict with its interval, and what would settle it. */
export function versusText(gap: Difference, shared: Versus, nameA: string, nameB: string): [string, string] {
  const verdict = {
    better: `${nameA} is better`,
    worse: `${nameB} is better`,
    "no clear difference": "No clear difference",
    "too few trials to tell": "Too few trials to tell",
  }[judge(gap)];
  const interval = gap.interval ? ` (95% interval: ${gap.interval.map(signed).join(" to ")})` : "";
  return [
    `${verdict}: ${gapText(gap.difference, nameA, nameB)}, ${basisText(gap)}${interval}.`,
    adviceText(gap, shared),
  ];
}
