import {
  emptyTally,
  KNOWN_SUMS,
  milestoneIn,
  reachIn,
  SUMS,
  scenarioIn,
  type Tally,
} from "../../../core/ranking/tally.ts";

/**
 * A tally as the database holds it: a flat map, which one SQL statement can add to key by key. Zeros are left out, and
 * names are percent-encoded. Beside the plain sums, its keys are `SUM:known`, `total:N`, `SCENARIO:VERDICT`,
 * `milestone:NAME:hits` or `:of`, and `reach:SCENARIO:TOOL:passed` or `:failed`.
 */
export type FlatTally = Record<string, number>;

/** The keys that a model can add to without end, for SQL's GLOB. */
export const REACH_KEYS = "reach:*:*:*";

const COUNTS = { PASS: "passes", PARTIAL: "partials", FAIL: "fails" } as const;

export function flatten(tally: Tally): FlatTally {
  const flat: FlatTally = {};
  const put = (amount: number, ...path: (string | number)[]): void => {
    if (amount !== 0) flat[path.map(encodeURIComponent).join(":")] = amount;
  };
  for (const key of SUMS) put(tally[key], key);
  for (const key of KNOWN_SUMS) {
    put(tally[key].sum, key);
    put(tally[key].trials, key, "known");
  }
  for (const [total, trials] of tally.totals) put(trials, "total", total);
  for (const [name, { hits, of }] of tally.milestones) {
    put(hits, "milestone", name, "hits");
    put(of, "milestone", name, "of");
  }
  for (const [id, scenario] of tally.scenarios) {
    for (const [verdict, count] of Object.entries(COUNTS)) put(scenario[count], id, verdict);
    for (const [tool, { passed, failed }] of scenario.reaches) {
      put(passed, "reach", id, tool, "passed");
      put(failed, "reach", id, tool, "failed");
    }
  }
  return flat;
}

export function unflatten(flat: FlatTally): Tally {
  const tally = emptyTally();
  for (const key of SUMS) tally[key] = flat[key] ?? 0;
  for (const key of KNOWN_SUMS) tally[key] = { sum: flat[key] ?? 0, trials: flat[`${key}:known`] ?? 0 };
  // A scenario may be called "total" or "reach", so a key is told by its length and its end.
  for (const [key, amount] of Object.entries(flat)) {
    const path = key.split(":").map(decodeURIComponent);
    const [first = "", second = "", third = "", fourth] = path;
    if (path.length === 4)
      reachIn(scenarioIn(tally, second), third)[fourth === "passed" ? "passed" : "failed"] = amount;
    else if (path.length === 3) milestoneIn(tally, second)[third === "hits" ? "hits" : "of"] = amount;
    else if (second in COUNTS) scenarioIn(tally, first)[COUNTS[second as keyof typeof COUNTS]] = amount;
    else if (first === "total" && path.length === 2) tally.totals.set(Number(second), amount);
  }
  return tally;
}
