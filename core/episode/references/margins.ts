import { figure, plural } from "../../record/text.ts";
import { distanceText, TOLERANCE } from "../../tasks/picture-checks/tolerance.ts";
import type { Lack } from "../../tasks/task-spec.ts";
import type { Audit, Gap, Outcome } from "./audit.ts";

// What `suite check` says. A margin is the nearest miss's mean difference over the tolerance's.

type Measured = Outcome & { gap: Gap };

function nearestMiss(outcomes: Outcome[]): Measured | undefined {
  const measured = outcomes.filter((outcome): outcome is Measured => outcome.gap !== undefined);
  return measured.sort((a, b) => a.gap.mean - b.gap.mean)[0];
}

/** The most that pictures differ where they should be equal. */
function noiseText(audits: Audit[]): string {
  const gaps = audits.flatMap(({ drifts, right }) => [...drifts, ...right.flatMap(({ gap }) => gap ?? [])]);
  const most = (key: keyof Gap): number => Math.max(0, ...gaps.map((gap) => gap[key]));
  return distanceText({ largest: most("largest"), mean: most("mean") });
}

function marginText({ name, gap }: Measured): string {
  return `margin ${figure(gap.mean / TOLERANCE.mean)}x (${name}: ${distanceText(gap)})`;
}

function picturesText(audit: Audit): string {
  const { drifts, right, wrong } = audit;
  const nearest = nearestMiss(wrong);
  const unmeasured = wrong.some(({ failure }) => !failure)
    ? "margin: every near miss differs in size or number"
    : "margin unknown, with no near miss in wrong/";
  const counts = `${plural(drifts.length, "reference")} repeated and ${plural(right.length, "right graph")} matched`;
  return `${counts} (${noiseText([audit])}); ${nearest ? marginText(nearest) : unmeasured}`;
}

export function taskLines(place: string, audit: Audit, lack: Lack | undefined): string[] {
  const idle = audit.wrong.flatMap(({ name, failure }) =>
    failure ? `note: ${place}: ${name} shows nothing, since ${failure}.` : [],
  );
  if (audit.problems.length > 0) return [...audit.problems.map((problem) => `FAILED ${place}: ${problem}.`), ...idle];
  const listing = lack?.listing ? `the ${lack.listing} listing shows` : "any listing counts as showing";
  const parts = [
    audit.drifts.length > 0 && picturesText(audit),
    lack && `${lack.name} is missing, and ${listing} that`,
  ];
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
    ...(nearest ? [`Widest noise: ${noiseText(decided)}. Smallest ${marginText(nearest)}.`] : []),
  ];
}
