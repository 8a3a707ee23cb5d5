import { MIN_TRIALS_FOR_INTERVAL } from "../ranking/interval.ts";
import { MAX_MORE_TRIALS, type Versus } from "../ranking/versus.ts";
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

function moreTrialsText(difference: number, moreTrials: number | null): string {
  if (moreTrials === 0) return "No more trials are needed to tell which is better.";
  if (moreTrials !== null)
    return `If the gap is real and stays this size, about ${plural(moreTrials, "more trial")} of each, on the same seeds, would settle it.`;
  if (amount(difference) === "0") return "With no gap so far, nobody can say how many more trials would show one.";
  return `A gap this small would take over ${MAX_MORE_TRIALS} more trials of each to settle.`;
}

/** Plain sentences: the verdict with its interval, then how many more trials would settle it. */
export function versusText(
  { difference, interval, seeds, moreTrials }: Versus,
  nameA: string,
  nameB: string,
): string[] {
  const lacking = `Play both on at least ${plural(MIN_TRIALS_FOR_INTERVAL - seeds, "more seed")} for an interval.`;
  if (difference === null)
    return [`${nameA} and ${nameB} have no seed in common, so they cannot be compared.`, lacking];
  const gap = `${gapText(difference, nameA, nameB)}, over ${plural(seeds, "shared seed")}`;
  if (!interval) return [`Too few trials to tell: ${gap}.`, lacking];

  const [low, high] = interval;
  const isClear = low > 0 || high < 0;
  const verdict = isClear ? `${difference > 0 ? nameA : nameB} is better` : "No clear difference";
  return [
    `${verdict}: ${gap} (95% interval: ${signed(low)} to ${signed(high)}).`,
    moreTrialsText(difference, moreTrials),
  ];
}
