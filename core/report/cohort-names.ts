import { groupBy } from "../ranking/stats.ts";
import type { Cohort } from "../ranking/trial.ts";
import { figure, plural } from "../record/text.ts";
import { suiteText } from "./words.ts";

// A cohort's name in three steps, as a visitor chooses it: the suite, the tools, and whatever else sets it apart.

const SERVERS = { real: "real ComfyUI", sandbox: "sandbox", imported: "imported" };

export function suiteName(cohort: Cohort): string {
  if (cohort.kind === "imported") return "original arena (imported)";
  return cohort.folder ? `suite folder ${suiteText(cohort)}` : suiteText(cohort);
}

export function toolsName({ agent, surface }: Cohort): string {
  return agent ? `agent programs, with ${surface}` : surface;
}

const FACETS: ((cohort: Cohort) => string)[] = [
  ({ kind }) => SERVERS[kind],
  ({ limits }) => (limits ? plural(limits.maxRounds, "round") : ""),
  ({ limits }) => (limits ? `${figure(limits.timeoutMs / 1000, 3)} s a turn` : ""),
  ({ limits }) => (limits ? plural(limits.maxNudges, "nudge") : ""),
  ({ max }) => plural(max / 2, "scenario"),
  ({ toolTextHash }) => `tool text ${toolTextHash?.slice(0, 8)}`,
];

/** For cohorts with one suite and one set of tools, by key: what differs. No two get the same text. */
export function variantNames(cohorts: Cohort[]): Map<string, string> {
  const differing = FACETS.filter((facet) => new Set(cohorts.map(facet)).size > 1);
  const named = cohorts.map((cohort) => ({ key: cohort.key, parts: differing.map((facet) => facet(cohort)) }));
  const alike = groupBy(named, ({ parts }) => parts.join());
  return new Map(
    alike.flatMap((twins) =>
      twins.map(({ key, parts }) => {
        // All that a cohort's key covers beside the facets is the profile and the tools' descriptions.
        const rest = twins.length > 1 ? [`tool profile ${key}`] : [];
        return [key, [...parts, ...rest].join(", ")] as const;
      }),
    ),
  );
}
