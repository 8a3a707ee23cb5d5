import { plural } from "../../record/text.ts";
import type { TimeLeft } from "./pace.ts";

/** A range whose ends are nearer than this is shown as its middle. */
const NARROW = 1.25;

/** `round` is Math.ceil for an upper bound, which must not be shown lower than it is. */
export function durationText(seconds: number, round = Math.round): string {
  if (round(seconds) < 100) return `${Math.max(1, round(seconds))} s`;
  const minutes = round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = `${Math.floor(minutes / 60)} h`;
  return minutes % 60 === 0 ? hours : `${hours} ${minutes % 60} min`;
}

export function countText(count: number): string {
  return count.toLocaleString("en-US", { maximumFractionDigits: 0 });
}

/** A measured or estimated number, with no more digits than it can bear. */
export function roughText(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 2 });
}

function amountText({ low, high, isFloor }: TimeLeft): string {
  if (isFloor) return `${durationText(low)} or more`;
  const isRange = high > low * NARROW && durationText(low) !== durationText(high);
  return isRange ? `about ${durationText(low)} to ${durationText(high)}` : `about ${durationText((low + high) / 2)}`;
}

/** Empty where there is nothing to tell. */
export function timeLeftText(left: TimeLeft | undefined): string {
  if (!left || left.high < 1) return "";
  const { untimed, lacksRenders } = left;
  const leftOut = [lacksRenders && "renders", untimed > 0 && `${plural(untimed, "attempt")} not yet timed`];
  const plus = leftOut.filter(Boolean).join(" and ");
  return `${amountText(left)} left${plus && `, plus ${plus}`}`;
}
