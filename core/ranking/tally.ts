import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { oneLine } from "../record/text.ts";
import type { Share } from "./stats.ts";
import { findLimitedEnds } from "./tracks.ts";
import type { Result, Trial } from "./trial.ts";

/** A sum over the trials for which a figure is known. */
export interface KnownSum {
  sum: number;
  trials: number;
}

/** The attempts that reached for one tool. */
export interface Reach {
  passed: number;
  failed: number;
}

/**
 * `unreached` counts trials that had stopped below this size, and `shares` is the sum of its attempts' shares. The last
 * two count the trials whose track the model's own limits ended here.
 */
const SCENARIO_SUMS = ["passes", "partials", "fails", "unreached", "shares", "endedByWindow", "endedByOutput"] as const;

export interface ScenarioTally extends Record<(typeof SCENARIO_SUMS)[number], number> {
  /** By wrong tool. */
  reaches: Map<string, Reach>;
  /** By helper, as a result's `helperTools` has them. */
  helpers: Map<string, Reach>;
}

const REACH_KINDS = ["reaches", "helpers"] as const;
export type ReachKind = (typeof REACH_KINDS)[number];

export const SUMS = ["trials", "total", "nudges", "rounds", "seconds", "timeouts", "offloaded"] as const;
export const KNOWN_SUMS = ["cost", "tokens", "loaded"] as const;

/** Sums over trials, which is all that boards and suspects need. */
export interface Tally extends Record<(typeof SUMS)[number], number>, Record<(typeof KNOWN_SUMS)[number], KnownSum> {
  /** How many trials had each total. */
  totals: Map<number, number>;
  scenarios: Map<ScenarioId, ScenarioTally>;
  /** By name, the attempts that met a milestone, of those that had it. */
  milestones: Map<string, Share>;
}

export const TRUST_LEVELS = ["attested", "community", "token", "imported"] as const;
export type Trust = (typeof TRUST_LEVELS)[number];

/** One owner's trials of one row. */
export interface Standing {
  row: string;
  owner: string;
  trust: Trust | null;
  model: ModelInfo;
  tally: Tally;
  /** The part of it that is on seeds which no other owner had played. All of it, where there is no other. */
  fresh?: Pick<Tally, "trials" | "total">;
}

/** A model that tries tool after tool was misled by none of the later ones. */
const MAX_WRONG_TOOLS = 5;
/** More than the built-in surfaces' passes use: a pass that is not counted would speak against a helper. */
const MAX_HELPERS = 16;

/** The tools of an attempt that are counted. */
export function countedTools({ wrongTools, helperTools = [] }: Result): Record<ReachKind, string[]> {
  const first = (tools: string[], limit: number): string[] => [...new Set(tools.map(oneLine))].slice(0, limit);
  return { reaches: first(wrongTools, MAX_WRONG_TOOLS), helpers: first(helperTools, MAX_HELPERS) };
}

export function isOffloaded({ loadedBytes, vramBytes }: ModelInfo): boolean {
  return loadedBytes !== null && vramBytes !== null && vramBytes < loadedBytes;
}

function knownSum(amount: number | null): KnownSum {
  return { sum: amount ?? 0, trials: amount === null ? 0 : 1 };
}

export function emptyTally(): Tally {
  return {
    trials: 0,
    total: 0,
    nudges: 0,
    rounds: 0,
    seconds: 0,
    timeouts: 0,
    offloaded: 0,
    cost: knownSum(null),
    tokens: knownSum(null),
    loaded: knownSum(null),
    totals: new Map(),
    scenarios: new Map(),
    milestones: new Map(),
  };
}

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, blank: Value): Value {
  if (!map.has(key)) map.set(key, blank);
  return map.get(key) as Value;
}

// Each of these three gives an entry to add to, and makes it if there is none.

export function scenarioIn({ scenarios }: Tally, id: ScenarioId): ScenarioTally {
  const sums = { passes: 0, partials: 0, fails: 0, unreached: 0, shares: 0, endedByWindow: 0, endedByOutput: 0 };
  return entryOf(scenarios, id, { ...sums, reaches: new Map(), helpers: new Map() });
}

function reachIn(scenario: ScenarioTally, kind: ReachKind, tool: string): Reach {
  return entryOf(scenario[kind], tool, { passed: 0, failed: 0 });
}

export function milestoneIn({ milestones }: Tally, name: string): Share {
  return entryOf(milestones, name, { hits: 0, of: 0 });
}

function addResult(tally: Tally, result: Result, model: ModelInfo): void {
  tally.nudges += result.nudges;
  tally.rounds += result.rounds;
  tally.seconds += result.seconds;
  if (result.cause === "time_limit") tally.timeouts++;

  const scenario = scenarioIn(tally, result.scenario);
  if (result.verdict === "PASS") scenario.passes++;
  else if (result.verdict === "PARTIAL") scenario.partials++;
  else scenario.fails++;
  scenario.shares += result.share ?? 0;

  // A script is misled by no description.
  if (model.api !== "baseline") {
    const tools = countedTools(result);
    const outcome = result.verdict === "PASS" ? "passed" : "failed";
    for (const kind of REACH_KINDS) for (const tool of tools[kind]) reachIn(scenario, kind, tool)[outcome]++;
  }

  for (const { name, met } of result.milestones ?? []) {
    const share = milestoneIn(tally, name);
    share.of++;
    if (met) share.hits++;
  }
}

export function tallyOf(trial: Trial): Tally {
  const { total, results, unreached = [], usage, model } = trial;
  const { inputTokens, outputTokens, cost } = usage;
  const tally: Tally = {
    ...emptyTally(),
    trials: 1,
    total,
    totals: new Map([[total, 1]]),
    offloaded: isOffloaded(model) ? 1 : 0,
    cost: knownSum(cost),
    tokens: knownSum(inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens),
    loaded: knownSum(model.loadedBytes || null),
  };
  for (const result of results) if (result.score !== null) addResult(tally, result, model);
  for (const id of unreached) scenarioIn(tally, id).unreached++;
  for (const { scenario, limit } of findLimitedEnds(trial)) scenarioIn(tally, scenario)[limit]++;
  return tally;
}

function addTo<Key extends string>(sums: Record<Key, number>, more: Record<Key, number>, keys: readonly Key[]): void {
  for (const key of keys) sums[key] += more[key];
}

export function addTallies(tallies: Tally[]): Tally {
  const all = emptyTally();
  for (const tally of tallies) {
    addTo(all, tally, SUMS);
    for (const key of KNOWN_SUMS) addTo(all[key], tally[key], ["sum", "trials"]);
    for (const [total, trials] of tally.totals) all.totals.set(total, (all.totals.get(total) ?? 0) + trials);
    for (const [name, share] of tally.milestones) addTo(milestoneIn(all, name), share, ["hits", "of"]);
    for (const [id, counts] of tally.scenarios) {
      const scenario = scenarioIn(all, id);
      addTo(scenario, counts, SCENARIO_SUMS);
      for (const kind of REACH_KINDS)
        for (const [tool, reach] of counts[kind]) addTo(reachIn(scenario, kind, tool), reach, ["passed", "failed"]);
    }
  }
  return all;
}

/** A scenario's attempts by verdict. A size that was not reached is no attempt. */
export function countsOf(
  tally: Tally,
  id: ScenarioId,
): Record<"passes" | "partials" | "attempts" | "unreached" | "shares", number> {
  const { passes = 0, partials = 0, fails = 0, unreached = 0, shares = 0 } = tally.scenarios.get(id) ?? {};
  return { passes, partials, attempts: passes + partials + fails, unreached, shares };
}
