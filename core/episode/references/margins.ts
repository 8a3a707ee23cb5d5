import type { Tolerance } from "../../record/schema.ts";
import { figure, plural } from "../../record/text.ts";
import { distanceText, widest } from "../../tasks/picture-checks/tolerance.ts";
import type { Lack } from "../../tasks/task-spec.ts";
import type { Audit, Outcome } from "./audit.ts";

// What `suite check` says. A margin is the nearest miss's difference over the tolerance.

type Measured = Outcome & { gap: Tolerance };

/** A picture fails on either figure. */
function marginOf({ gap, tolerance }: Measured): number {
  return Math.max(gap.mean / tolerance.mean, gap.largest / tolerance.largest);
}

function nearestMiss(outcomes: Outcome[]): Measured | undefined {
  const measured = outcomes.filter((outcome): outcome is Measured => outcome.gap !== undefined);
  return measured.sort((a, b) => marginOf(a) - marginOf(b))[0];
}

/** The most that a reference differed from itself, and a right graph from its reference. */
function noiseText(audits: Audit[]): string {
  const noise = widest(...audits.flatMap((audit) => audit.noise));
  const gaps = audits.flatMap(({ right }) => right.flatMap(({ gap }) => gap ?? []));
  return `noise ${distanceText(noise)}${gaps.length > 0 ? `; right graphs ${distanceText(widest(...gaps))}` : ""}`;
}

function marginText(miss: Measured): string {
  const { name, gap, tolerance } = miss;
  return `margin ${figure(marginOf(miss))}x (${name}: ${distanceText(gap)}; tolerance ${distanceText(tolerance)})`;
}

function picturesText(audit: Audit): string {
  const { noise, right, wrong } = audit;
  const nearest = nearestMiss(wrong);
  const unmeasured = wrong.some(({ failure }) => !failure)
    ? "margin: every near miss differs in size or number"
    : "margin unknown, with no near miss in wrong/";
  const counts = `${plural(noise.length, "reference")} repeated and ${plural(right.length, "right graph")} matched`;
  return `${counts} (${noiseText([audit])}); ${nearest ? marginText(nearest) : unmeasured}`;
}

export function taskLines(place: string, audit: Audit, lack: Lack | undefined): string[] {
  const idle = audit.wrong.flatMap(({ name, failure }) =>
    failure ? `note: ${place}: ${name} shows nothing, since ${failure}.` : [],
  );
  if (audit.problems.length > 0) return [...audit.problems.map((problem) => `FAILED ${place}: ${problem}.`), ...idle];
  const listing = lack?.listing ? `the ${lack.listing} listing shows` : "any listing counts as showing";
  const parts = [audit.noise.length > 0 && picturesText(audit), lack && `${lack.name} is missing, and ${listing} that`];
  return [`ok ${place}: ${parts.filter(Boolean).join("; ")}.`, ...idle];
}

export function totalLines(byPlace: Map<string, Audit>): string[] {
  const audits = [...byPlace.values()];
  const decided = audits.filter(({ problems }) => problems.length === 0);
  const misses = [...byPlace].flatMap(([place, { wrong }]) =>
    wrong.map((miss) => ({ ...miss, name: `${place}, ${miss.name}` })),
  );
  const right = plural(audits.flatMap((audit) => audit.right).length, "right graph");
  const nearest = nearestMiss(misses);
  return [
    `${decided.length} of ${plural(audits.length, "task")} can be decided, with ${right} and ${misses.length} wrong.`,
    `Widest ${noiseText(audits)}.`,
    ...(nearest ? [`Smallest ${marginText(nearest)}.`] : []),
  ];
}
