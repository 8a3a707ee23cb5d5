import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { fileNameOf } from "../../../core/record/text.ts";
import { suiteName } from "../../../core/report/cohort-names.ts";
import { labelOf } from "../../../core/tasks/suite.ts";
import { DEFAULT_SUITE, suiteCalled } from "../../../core/tasks/suites/catalog.ts";
import { notFound, Problem } from "../problem.ts";
import type { Filters } from "../views/filters.ts";
import type { Attempted } from "./attempt.tsx";
import { describeCohort, describeSuite, drawExample } from "./catalog.ts";
import type { ScenarioView } from "./scenario.tsx";
import type { BoardView, Site } from "./site.ts";
import type { SuiteView } from "./suite.tsx";
import type { Side, VersusView } from "./versus.tsx";

// The pages that are put together from several of a site's views.

/** An address has a scenario by its file name. Somebody who types one may give the id itself. */
function named<T>(items: T[], idOf: (item: T) => ScenarioId, name: string | undefined): T | undefined {
  return items.find((item) => fileNameOf(idOf(item)) === name) ?? items.find((item) => idOf(item) === name);
}

/** A built-in suite can be read before anybody has played it. */
async function cohortIfPlayed(site: Site, filters: Filters): Promise<Cohort | undefined> {
  const isBuiltIn = !filters.cohort && !filters.tools && suiteCalled(filters.suite ?? "") !== undefined;
  return site.cohort(filters).catch((error) => {
    if (isBuiltIn && error instanceof Problem && error.status === 404) return undefined;
    throw error;
  });
}

export async function gatherSuite(site: Site, filters: Filters): Promise<SuiteView> {
  const cohort = await cohortIfPlayed(site, filters);
  if (cohort) {
    const board = await site.board(cohort, { ...filters, page: 1 });
    return { ...describeCohort(cohort), name: suiteName(cohort), board };
  }
  const suite = suiteCalled(filters.suite ?? "") ?? DEFAULT_SUITE;
  return { ...describeSuite(suite), name: labelOf(suite) };
}

/** A suite folder's tasks, and a retired suite's, are known only from the records of those who played them. */
async function recordedExample(
  site: Site,
  board: BoardView,
  id: ScenarioId,
  filters: Filters,
): Promise<ScenarioView["example"]> {
  const { cohort, best, unranked } = board;
  const trials = best[0] ? await site.counted(cohort, best[0], filters) : unranked;
  const trial = trials.find(({ scores }) => typeof scores[cohort.scenarios.indexOf(id)] === "number");
  const task = trial && (await site.attempt(await site.trial(trial.id), id))?.attempt.task;
  return task && { messages: [task.prompt, ...(task.followUps ?? [])], trial: trial.id };
}

export async function gatherScenario(site: Site, filters: Filters): Promise<ScenarioView> {
  const of = await gatherSuite(site, filters);
  const scenario = named(of.scenarios, ({ id }) => id, filters.scenario);
  if (!scenario) throw notFound("scenario in this suite");
  const messages = drawExample(of, scenario.id);
  if (messages) return { of, scenario, example: { messages } };
  return { of, scenario, example: of.board && (await recordedExample(site, of.board, scenario.id, filters)) };
}

export async function gatherAttempt(site: Site, trial = "", name?: string): Promise<Attempted> {
  const of = await site.trial(trial);
  const { results, unreached = [] } = of.trial;
  const scenario = named([...results.map((result) => result.scenario), ...unreached], (id) => id, name);
  if (scenario === undefined) throw notFound("attempt in this trial");
  const result = results.find((item) => item.scenario === scenario);
  return { of, scenario, result, detail: result && (await site.attempt(of, scenario)) };
}

export async function gatherVersus(site: Site, filters: Filters): Promise<VersusView | undefined> {
  const cohort = await site.cohort(filters);
  if (!cohort) return undefined;
  const sideOf = async (model: string | undefined): Promise<Side | undefined> => {
    if (!model) return undefined;
    const row = await site.row(cohort, { ...filters, model });
    return { row, trials: await site.counted(cohort, row, filters) };
  };
  const [{ rows }, a, b] = await Promise.all([site.board(cohort, filters), sideOf(filters.a), sideOf(filters.b)]);
  return { cohort, rows, a, b };
}
