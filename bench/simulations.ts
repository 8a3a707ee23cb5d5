import { standingsOf } from "../core/ranking/board.ts";
import { compareTrials } from "../core/ranking/compare.ts";
import { findSuspects, type Suspect } from "../core/ranking/suspects.ts";
import { type Cohort, type Result, type Trial, totalsOf } from "../core/ranking/trial.ts";
import { blankInfo } from "../core/record/model-info.ts";
import type { ScenarioId } from "../core/record/schema.ts";
import { seededRandom } from "../core/tasks/random.ts";
import { DEFAULT_SUITE } from "../core/tasks/suites/catalog.ts";

const SCENARIO_IDS = DEFAULT_SUITE.scenarios.map(({ id }) => id);

export const COHORT: Cohort = {
  key: "simulated",
  kind: "real",
  surface: "simulated",
  suite: DEFAULT_SUITE.name,
  suiteVersion: DEFAULT_SUITE.version,
  toolTextHash: "",
  limits: null,
  scenarios: [...SCENARIO_IDS],
  max: 20,
};

/** A trial with no record behind it. `play` says how each attempt goes. */
export function simulatedTrial(
  name: string,
  seed: number,
  play: (id: ScenarioId, index: number) => { pass: boolean; tools?: string[]; helperTools?: string[] },
): Trial {
  const results = SCENARIO_IDS.map((scenario, index): Result => {
    const { pass, tools = [], helperTools } = play(scenario, index);
    const spent = { rounds: 3, nudges: 0, seconds: 1, attemptedTools: tools, wrongTools: tools, helperTools };
    return {
      scenario,
      verdict: pass ? "PASS" : "FAIL",
      score: pass ? 2 : 0,
      reason: "",
      cause: "answered",
      finalAnswer: "",
      ...spent,
    };
  });
  return {
    id: `${name} ${seed}`,
    cohort: COHORT,
    row: name,
    model: blankInfo({ name, api: "ollama", tier: "local" }),
    seed,
    complete: true,
    owed: 0,
    ...totalsOf(results),
    results,
    usage: { inputTokens: null, outputTokens: null, cost: null },
    servedBy: [],
    conditions: { gpu: null, comfyui: "1", checkpoint: null, arena: "1", surface: "1", registry: null },
    descriptions: {},
  };
}

export interface Field {
  trials: number;
  /** How many wrong tools there are to stray to. */
  tools: number;
  /** The weakest and the strongest of eight models' chances of passing an attempt that is not lured. */
  skill: [number, number];
}

/** One tool lures 30% of one scenario's attempts, and nine in ten of those fail; 5% of all attempts touch a random one. */
function suspectsIn(
  { trials, tools, skill: [low, high] }: Field,
  seed: number,
): { suspects: Suspect[]; isPlanted(suspect: Suspect): boolean } {
  const random = seededRandom(seed);
  const anyTool = (): string => `tool_${Math.floor(random() * tools)}`;
  const planted = { scenario: SCENARIO_IDS[seed % SCENARIO_IDS.length], tool: anyTool() };
  const played = Array.from({ length: trials }, (_, trial) =>
    simulatedTrial(`model ${trial % 8}`, trial, (id) => {
      const isLured = id === planted.scenario && random() < 0.3;
      const pass = random() < (isLured ? 0.1 : low + ((high - low) * (trial % 8)) / 7);
      return { pass, tools: [...(isLured ? [planted.tool] : []), ...(random() < 0.05 ? [anyTool()] : [])] };
    }),
  );
  return {
    suspects: findSuspects(standingsOf(played), COHORT),
    isPlanted: ({ scenario, tool }) => scenario === planted.scenario && tool === planted.tool,
  };
}

export type Accuracy = Record<"marked" | "byRule", { recall: number; precision: number }>;

/** Recall and precision over `fields` seeded fields: of what boards mark, and of the plain rule alone. */
export function suspectAccuracy(field: Field, fields: number): Accuracy {
  const outcomes = Array.from({ length: fields }, (_, index) => suspectsIn(field, field.trials * 1_000 + index));
  const measure = (test: keyof Accuracy): Accuracy["marked"] => {
    const raised = outcomes.flatMap(({ suspects, isPlanted }) =>
      suspects.filter((suspect) => suspect[test]).map(isPlanted),
    );
    const right = raised.filter(Boolean).length;
    return { recall: right / fields, precision: right / raised.length };
  };
  return { marked: measure("marked"), byRule: measure("byRule") };
}

/** How often the gate fails, where three scenarios pass half the time and seven 95% of the time, and one of those may break. */
export function gateFailureRate({ trials, broken, runs }: { trials: number; broken: boolean; runs: number }): number {
  const random = seededRandom(trials);
  const play = (dead: number): Trial[] =>
    Array.from({ length: trials }, (_, seed) =>
      simulatedTrial("model", seed, (_id, index) => ({ pass: index !== dead && random() < (index < 3 ? 0.5 : 0.95) })),
    );
  const verdicts = Array.from(
    { length: runs },
    (_, run) => compareTrials(play(-1), play(broken ? 3 + (run % 7) : -1)).verdict,
  );
  return verdicts.filter((verdict) => verdict === "fail").length / runs;
}
