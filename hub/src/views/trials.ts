import { countsOf } from "../../../core/ranking/tally.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Hub } from "../hub.ts";
import type { OwnerView, TrialLine } from "../pages/site.ts";
import { notFound } from "../problem.ts";
import { unflatten } from "../store/flat-tally.ts";
import { findOwner } from "../store/owners.ts";
import { type ListedTrial, listCountedTrials, listOwnerTrials, readCohorts } from "../store/trials.ts";
import type { Filters } from "./filters.ts";

export function getTrialState({ counted, complete }: Pick<ListedTrial, "counted" | "complete">): TrialLine["state"] {
  if (counted) return "counted";
  return complete ? "repeat" : "incomplete";
}

export function toTrialLine(listed: ListedTrial, cohort: Cohort): TrialLine {
  const { id, row, model, brief, owner, ownerName, trust } = listed;
  const tally = unflatten(listed.verdicts);
  const scores = cohort.scenarios.map((scenario) => {
    const { passes, partials, attempts, unreached } = countsOf(tally, scenario);
    return attempts + unreached > 0 ? 2 * passes + partials : null;
  });
  const unreached = cohort.scenarios.filter((scenario) => countsOf(tally, scenario).unreached > 0);
  return {
    id,
    row,
    model,
    scores,
    gaps: new Map(unreached.map((scenario) => [scenario, "not reached"])),
    seed: brief.seed,
    total: brief.total,
    max: brief.max,
    state: getTrialState(listed),
    when: listed.receivedAt,
    device: brief.conditions.gpu,
    cost: brief.usage.cost,
    sender: { key: owner, name: ownerName, trust },
  };
}

export async function loadCountedTrials(
  hub: Hub,
  cohort: Cohort,
  row: string,
  { trust }: Filters,
): Promise<TrialLine[]> {
  return (await listCountedTrials(hub.db(), cohort, row, trust)).map((listed) => toTrialLine(listed, cohort));
}

export async function loadOwner(hub: Hub, { owner: given = "", before }: Filters): Promise<OwnerView> {
  const db = hub.db();
  const owner = await findOwner(db, given);
  const page = owner && (await listOwnerTrials(db, owner.key, before));
  // Nothing of a hidden owner is shown, not even its name.
  if (!owner || !page?.trials.length) throw notFound("owner");
  const cohorts = await readCohorts(db, [...new Set(page.trials.map(({ cohort }) => cohort))]);
  const trials = page.trials.flatMap((item) => {
    const cohort = cohorts.get(item.cohort);
    return cohort ? [{ ...toTrialLine(item, cohort), cohort }] : [];
  });
  return { owner, trials, older: page.older };
}
