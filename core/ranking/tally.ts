import type { ModelInfo } from "../record/schema.ts";
import { oneLine } from "../record/text.ts";
import type { Trial } from "./trial.ts";

/**
 * Sums over trials, which is all that boards and suspects need. Tallies add key by key, so a hub can keep them up to
 * date in one statement. Keys: `trials`, `total`, `total:N` (trials with that total), `nudges`, `rounds`, `seconds`,
 * `cost`, `tokens` and `loaded` (each with `NAME:known`, the trials that had it), `timeouts`, `offloaded`,
 * `SCENARIO:VERDICT`, and `reach:SCENARIO:TOOL:failed` or `:passed`.
 */
export type Tally = Record<string, number>;

export const TRUST_LEVELS = ["attested", "community", "token", "imported"] as const;
export type Trust = (typeof TRUST_LEVELS)[number];

/** One owner's trials of one row. */
export interface Standing {
  row: string;
  owner: string;
  trust: Trust | null;
  model: ModelInfo;
  tally: Tally;
}

/** A model that tries tool after tool was lured by none of the later ones. */
const MAX_WRONG_TOOLS = 5;

export function countedTools(wrongTools: string[]): string[] {
  return [...new Set(wrongTools.map(oneLine))].slice(0, MAX_WRONG_TOOLS);
}

export function isOffloaded({ loadedBytes, vramBytes }: ModelInfo): boolean {
  return loadedBytes !== null && vramBytes !== null && vramBytes < loadedBytes;
}

export function tallyOf({ total, results, usage, model }: Trial): Tally {
  const tally: Tally = { trials: 1, total, [`total:${total}`]: 1 };
  const add = (key: string, amount = 1): void => {
    tally[key] = (tally[key] ?? 0) + amount;
  };
  const tokens =
    usage.inputTokens === null || usage.outputTokens === null ? null : usage.inputTokens + usage.outputTokens;
  for (const [key, amount] of Object.entries({ cost: usage.cost, tokens, loaded: model.loadedBytes || null })) {
    if (amount === null) continue;
    add(key, amount);
    add(`${key}:known`);
  }
  if (isOffloaded(model)) add("offloaded");
  for (const result of results.filter(({ score }) => score !== null)) {
    for (const key of ["nudges", "rounds", "seconds"] as const) add(key, result[key]);
    if (result.cause === "time_limit") add("timeouts");
    add(`${result.scenario}:${result.verdict}`);
    // A script is lured by no description.
    for (const tool of model.api === "baseline" ? [] : countedTools(result.wrongTools)) {
      add(`reach:${result.scenario}:${encodeURIComponent(tool)}:${result.verdict === "PASS" ? "passed" : "failed"}`);
    }
  }
  return tally;
}

export function addTallies(tallies: Tally[]): Tally {
  const all: Tally = {};
  for (const tally of tallies) for (const [key, amount] of Object.entries(tally)) all[key] = (all[key] ?? 0) + amount;
  return all;
}

/** A scenario's attempts by verdict. */
export function countsOf(tally: Tally, scenario: string): { passes: number; partials: number; attempts: number } {
  const [passes = 0, partials = 0, fails = 0] = ["PASS", "PARTIAL", "FAIL"].map(
    (verdict) => tally[`${scenario}:${verdict}`],
  );
  return { passes, partials, attempts: passes + partials + fails };
}
