import { MAX_SCENARIOS, ScenarioId, SuiteName } from "../../record/schema.ts";
import { labelOf, type Suite } from "../suite.ts";
import { horizon, horizonTraining } from "./horizon/index.ts";
import { ladder } from "./ladder/index.ts";
import { ladder1 } from "./retired.ts";
import { workshop } from "./workshop/index.ts";

const SUITES: Suite[] = [];

/** Makes a suite known to this process: to `--suite`, to `verify` and to a hub. */
export function registerSuite(suite: Suite): void {
  const label = labelOf(suite);
  SuiteName.parse(suite.name);
  const ids = suite.scenarios.map(({ id }) => ScenarioId.parse(id));
  if (findSuite(suite.name, suite.version)) throw new Error(`there already is a suite ${label}`);
  if (new Set(ids).size < ids.length) throw new Error(`two scenarios of ${label} have the same id`);
  if (ids.length === 0 || ids.length > MAX_SCENARIOS)
    throw new Error(`${label} must have 1 to ${MAX_SCENARIOS} scenarios`);
  SUITES.push(suite);
}

export function findSuite(name: string | null, version: Suite["version"] | null): Suite | undefined {
  return SUITES.find((suite) => suite.name === name && suite.version === version);
}

/** The suite that NAME@VERSION names, or the newest that NAME does. */
export function suiteCalled(label: string): Suite | undefined {
  const [, name = "", version] = label.toLowerCase().match(/^(.*?)(?:\s*@\s*v?(\d+))?$/s) ?? [];
  if (version !== undefined) return findSuite(name, Number(version));
  return SUITES.filter((suite) => suite.name === name).sort((a, b) => Number(b.version) - Number(a.version))[0];
}

/** The suite that `suite` is the training split of, or else itself. */
export function testSplitOf(suite: Suite): Suite {
  return SUITES.find(({ training }) => training === suite) ?? suite;
}

/** Of the suites that can be played, less their training splits. */
export function suiteLabels(): string[] {
  return SUITES.filter(({ retired, isTraining }) => !retired && !isTraining).map(labelOf);
}

/** What a new results folder plays. */
export const DEFAULT_SUITE = ladder;

for (const suite of [ladder1, ladder, workshop, horizon, horizonTraining]) registerSuite(suite);
