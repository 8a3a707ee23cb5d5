import {
  emptyTally,
  KNOWN_SUMS,
  milestoneIn,
  type Reach,
  SUMS,
  scenarioIn,
  type Tally,
} from "../../../core/ranking/tally.ts";

/**
 * A tally as the database holds it: a flat map, which one SQL statement can add to key by key. Zeros are left out, and
 * names are percent-encoded. Beside the plain sums, its keys are `SUM:known`, `total:N`, `SCENARIO:COUNT`,
 * `milestone:NAME:hits` or `:of`, and `reach:SCENARIO:TOOL:passed` or `:failed`. A helper's name starts with
 * `HELPER` there.
 */
export type FlatTally = Record<string, number>;

/** The keys that a model can add to without end, for SQL's GLOB. */
export const REACH_KEYS = "reach:*:*:*";

// Percent-encoding leaves neither of these in a tool's name.
export const HELPER = "+";
/** In a tool's place: the attempts whose helpers were counted. An earlier release's tallies have none. */
export const ANY_HELPER = "/+";

const COUNTS = {
  PASS: "passes",
  PARTIAL: "partials",
  FAIL: "fails",
  UNREACHED: "unreached",
  SHARES: "shares",
  WINDOW: "endedByWindow",
  OUTPUT: "endedByOutput",
} as const;

export function flatten(tally: Tally): FlatTally {
  const flat: FlatTally = {};
  const put = (amount: number, ...path: (string | number)[]): void => {
    if (amount !== 0) flat[path.map(encodeURIComponent).join(":")] = amount;
  };
  const putReach = (id: string, encodedTool: string, reach: Reach): void => {
    for (const outcome of ["passed", "failed"] as const)
      if (reach[outcome] !== 0) flat[`reach:${encodeURIComponent(id)}:${encodedTool}:${outcome}`] = reach[outcome];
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
    for (const [tool, reach] of scenario.reaches) putReach(id, encodeURIComponent(tool), reach);
    for (const [tool, reach] of scenario.helpers) putReach(id, HELPER + encodeURIComponent(tool), reach);
    putReach(id, ANY_HELPER, { passed: scenario.passes, failed: scenario.partials + scenario.fails });
  }
  return flat;
}

/** Less the tools that were reached for, which are read from their own table. */
export function unflatten(flat: FlatTally): Tally {
  const tally = emptyTally();
  for (const key of SUMS) tally[key] = flat[key] ?? 0;
  for (const key of KNOWN_SUMS) tally[key] = { sum: flat[key] ?? 0, trials: flat[`${key}:known`] ?? 0 };
  // A scenario may be called "total" or "reach", so a key is told by its length and its end.
  for (const [key, amount] of Object.entries(flat)) {
    const path = key.split(":").map(decodeURIComponent);
    const [first = "", second = "", third] = path;
    if (path.length === 4) continue;
    if (path.length === 3) milestoneIn(tally, second)[third === "hits" ? "hits" : "of"] = amount;
    else if (second in COUNTS) scenarioIn(tally, first)[COUNTS[second as keyof typeof COUNTS]] = amount;
    else if (first === "total" && path.length === 2) tally.totals.set(Number(second), amount);
  }
  return tally;
}
