import { countsOf } from "../../../core/ranking/tally.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Hub } from "../hub.ts";
import type { OwnerView, TrialLine } from "../pages/site.ts";
import { notFound } from "../problem.ts";
import { unflatten } from "../store/flat-tally.ts";
import { findOwner } from "../store/pins.ts";
import { cohortsWith, countedTrials, type Listed, trialsOfOwner } from "../store/trials.ts";
import type { Filters } from "./filters.ts";

export const TRIALS_A_PAGE = 40;

export function standingOf({ counted, complete }: Pick<Listed, "counted" | "complete">): TrialLine["standing"] {
  if (counted) return "counted";
  return complete ? "repeat" : "incomplete";
}

export function lineOf(listed: Listed, cohort: Cohort): TrialLine {
  const { id, row, model, brief, owner, ownerName, trust } = listed;
  const tally = unflatten(listed.verdicts);
  const scores = cohort.scenarios.map((scenario) => {
    const { passes, partials, attempts } = countsOf(tally, scenario);
    return attempts > 0 ? 2 * passes + partials : null;
  });
  return {
    ...{ id, row, model, scores, seed: brief.seed, total: brief.total, max: brief.max },
    standing: standingOf(listed),
    when: listed.receivedAt,
    device: brief.conditions.gpu,
    cost: brief.usage.cost,
    sender: { key: owner, name: ownerName, trust },
  };
}

/** A page of a list that was read with one trial to spare, and the cursor of the next. */
export function pageIn(listed: Listed[]): { shown: Listed[]; older: number | undefined } {
  const shown = listed.slice(0, TRIALS_A_PAGE);
  return { shown, older: listed.length > shown.length ? shown.at(-1)?.seq : undefined };
}

export async function countedFor(hub: Hub, cohort: Cohort, row: string, { trust }: Filters): Promise<TrialLine[]> {
  const load = async () => (await countedTrials(hub.db(), cohort, row, trust)).map((listed) => lineOf(listed, cohort));
  return hub.memory.recall(`counted ${cohort.key} ${row} ${trust}`, load, "records");
}

async function loadOwner(hub: Hub, { owner: given = "", before }: Filters): Promise<OwnerView | undefined> {
  const db = hub.db();
  const owner = await findOwner(db, given);
  const listed = owner ? await trialsOfOwner(db, owner.key, { before, limit: TRIALS_A_PAGE + 1 }) : [];
  // Nothing of a hidden owner is shown, not even its name.
  if (!owner || listed.length === 0) return undefined;
  const { shown, older } = pageIn(listed);
  const cohorts = await cohortsWith(db, [...new Set(shown.map(({ cohort }) => cohort))]);
  const trials = shown.flatMap((item) => {
    const cohort = cohorts.get(item.cohort);
    return cohort ? [{ ...lineOf(item, cohort), cohort }] : [];
  });
  return { owner, trials, older };
}

export async function ownerFor(hub: Hub, filters: Filters): Promise<OwnerView> {
  const view = await hub.memory.recall(
    `owner ${filters.before} ${filters.owner}`,
    () => loadOwner(hub, filters),
    "records",
  );
  if (!view) throw notFound("owner");
  return view;
}
