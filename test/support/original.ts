import { DEFAULT_SUITE } from "../../core/tasks/suites/catalog.ts";

const SCENARIO_IDS = DEFAULT_SUITE.scenarios.map(({ id }) => id);

// Made-up results in the original arena's three shapes.

function entry(model, change = {}) {
  const results = SCENARIO_IDS.map((scenario) => ({
    scenario,
    score: 2,
    verdict: "PASS",
    rounds: 3,
    nudges: 0,
    seconds: 9,
    okTools: ["queue"],
    finalAnswer: "Done.",
    ...change[scenario],
  }));
  return { model, tier: "local", total: results.reduce((total, { score }) => total + score, 0), max: 20, results };
}

const scenarios = SCENARIO_IDS.map((id) => ({ id, title: id, task: `Do ${id}.` }));

export const COMPACT = {
  gpu: "cuda:0 Test GPU",
  mcpVersion: "0.52.0",
  scenarios,
  leaderboard: [
    {
      ...entry("slate:8b", { pipeline: { score: 1, verdict: "PARTIAL" } }),
      quant: "Q4_K_M",
      params: "8.2B",
      vramResidentBytes: 6e9,
      runs: { totals: [17, 19, 18] },
    },
  ],
};
export const FULL = {
  mode: "full",
  scenarios,
  leaderboard: [
    entry("acme/slate"),
    entry("flint:2b", { health: { score: 0, verdict: "FAIL", finalAnswer: "(harness error: http 524)" } }),
  ],
};
export const TOTALS = {
  gpu: "Test GPU",
  source: "A published board.",
  scenarios: SCENARIO_IDS,
  leaderboard: [{ model: "acme/slate", tier: "SoTA", total: 19, max: 20 }],
};
