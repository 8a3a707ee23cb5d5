import { incomparability, type LocalBoard } from "../ranking/board.ts";
import { quantizationOf } from "../ranking/quantization.ts";
import type { Row } from "../ranking/rows.ts";
import { groupBy } from "../ranking/stats.ts";
import { bestTrial, scenariosOfCohort, type Trial } from "../ranking/trial.ts";
import { DEFAULT_SUITE } from "../tasks/suites/catalog.ts";
import { horizonText } from "./horizon-words.ts";

/** One model's entry: its best trial in the original arena's shape, and the figures of all its complete ones. */
function entryOf(trials: Trial[], row: Row | undefined): object[] {
  const ranked = trials.filter(({ complete }) => complete);
  const best = bestTrial(row ? ranked : trials);
  if (!best) return [];
  const { model, cohort } = best;
  const entry = {
    model: model.name,
    tier: model.tier,
    total: best.total,
    max: best.max,
    cohort: cohort.key,
    kind: cohort.kind,
    scripted: model.api === "baseline",
    complete: best.complete,
    rank: row?.rank || null,
    mean: row?.score ?? null,
    interval: row?.interval ?? null,
    ...(row?.horizon && { horizon: { ...row.horizon, text: horizonText(row.horizon) }, cells: row.cells }),
    meanTokens: row?.tokens ?? null,
    meanCost: row?.cost ?? null,
    passCubed: row?.passCubed ?? null,
    milestones: row?.milestones ?? [],
    runs: {
      totals: ranked.map(({ total }) => total),
      seeds: ranked.map(({ seed }) => seed),
      incomplete: trials.length - ranked.length,
    },
    quant: quantizationOf(model),
    params: model.parameterSize,
    vramResidentBytes: model.vramBytes,
    loadedBytes: model.loadedBytes,
    sampling: model.sampling,
    usage: best.usage,
    servedBy: best.servedBy,
    conditions: best.conditions,
    seed: best.seed,
    record: best.file ? `runs/${best.file}.json` : null,
    results: best.results,
    unreached: best.unreached,
  };
  return [entry];
}

/** The scenarios of every suite that was played, each id once. */
function scenariosOf(boards: LocalBoard[]): object[] {
  const suites = boards.map(({ cohort }) => scenariosOfCohort(cohort) ?? DEFAULT_SUITE.scenarios);
  const all = suites.length > 0 ? suites.flat() : DEFAULT_SUITE.scenarios;
  return groupBy(all, ({ id }) => id).map(([{ id, title, band }]) => ({ id, title, band }));
}

/** arena-results.json. Within each cohort, ranked rows come first, then models that have only incomplete trials. */
export function resultsJson(boards: LocalBoard[]): object {
  const leaderboard = boards.flatMap(({ rows, trials }) => {
    const byRow = new Map(groupBy(trials, ({ row }) => row).map((group) => [group[0].row, group]));
    const unranked = [...byRow].filter(([key]) => !rows.some((row) => row.key === key));
    return [
      ...rows.flatMap((row) => entryOf(byRow.get(row.key) ?? [], row)),
      ...unranked.flatMap(([, group]) => entryOf(group, undefined)),
    ];
  });
  return {
    resultsVersion: 1,
    gpu: boards[0]?.trials.at(-1)?.conditions.gpu ?? null,
    comparable: incomparability(boards).length === 0,
    scenarios: scenariosOf(boards),
    cohorts: boards.map(({ cohort, suspects, tooHard }) => ({ ...cohort, suspects, tooHard })),
    leaderboard,
  };
}
