import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import type { Scenario, Suite } from "../../../core/tasks/suite.ts";
import { findSuite } from "../../../core/tasks/suites/catalog.ts";

// What the pages can tell of a suite and its scenarios, which is less for one that no catalog holds.

const ABOUT_FOLDER =
  "Somebody's own workflows, made into tasks. The server renders each workflow as a reference, and the model must " +
  "make the same picture, with any graph that it likes.";
const PASSES_IN_FOLDER =
  "In each turn, the answer names a job that saved exactly the reference's pictures. If the task needs something " +
  "that the server lacks, the answer names that instead.";
const ABOUT_IMPORTED =
  "The tasks of the original arena, which this one succeeds. Its results files hold no " +
  "evidence, so its scores are shown as it reported them.";

export type Described = Pick<Scenario, "id" | "title" | "band" | "passes">;

export interface Description {
  about: string | undefined;
  scenarios: Described[];
  /** Where its tasks can be drawn. */
  suite?: Suite;
}

export function describeCohort(cohort: Cohort): Description {
  if (cohort.folder)
    return { about: ABOUT_FOLDER, scenarios: cohort.folder.map((task) => ({ ...task, passes: PASSES_IN_FOLDER })) };
  const suite = findSuite(cohort.suite, cohort.suiteVersion);
  if (suite) return { about: suite.about, scenarios: suite.scenarios, suite };
  const scenarios = cohort.scenarios.map((id) => ({ id, title: id, band: "" }));
  return { about: cohort.kind === "imported" ? ABOUT_IMPORTED : undefined, scenarios };
}

export function titleText(id: ScenarioId, title = id): string {
  return title === id ? id : `${id}: ${title}`;
}
