import { COHORT, simulatedTrial } from "../../bench/simulations.ts";
import { localBoards } from "../../core/ranking/board.ts";

/** A board with one row for each model, given by its name or by what is known of it. Each passes everything. */
export function boardWith(models, { scenarios = COHORT.scenarios, cost = null } = {}) {
  const cohort = { ...COHORT, scenarios, max: 2 * scenarios.length };
  const trials = models.map((known, index) => {
    const trial = simulatedTrial(`row${index}`, 1, () => ({ pass: true }));
    const model = { ...trial.model, ...(typeof known === "string" ? { name: known } : known) };
    const results = scenarios.map((scenario) => ({ ...trial.results[0], scenario, seconds: index }));
    return { ...trial, cohort, model, results, total: cohort.max, max: cohort.max, usage: { ...trial.usage, cost } };
  });
  return localBoards(trials)[0];
}
