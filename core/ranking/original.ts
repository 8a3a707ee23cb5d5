import { z } from "zod";
import { FirstScenarioId as ScenarioId } from "../record/earlier-releases.ts";
import { RecordError } from "../record/errors.ts";
import { conform, isObject, keyOf } from "../record/json.ts";
import { blankInfo } from "../record/model-info.ts";
import { MAX_NAME } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { sum } from "./stats.ts";
import { type Cohort, type Result, rowKey, type Trial, totalsOf } from "./trial.ts";

const name = z.string().max(MAX_NAME);
const amount = z.number().min(0).max(1e15);
const points = z.number().int().min(0).max(100);

const OriginalResult = z.object({
  scenario: ScenarioId,
  score: z.literal([0, 1, 2]),
  rounds: amount.default(0),
  nudges: amount.default(0),
  seconds: amount.default(0),
  okTools: z.array(name).max(200).default([]),
  attemptedTools: z.array(name).max(200).optional(),
  finalAnswer: z.string().nullish(),
});

const Entry = z
  .object({
    model: name.min(1),
    tier: name.default("local"),
    total: points,
    max: points,
    mcpVersion: name.nullish(),
    quant: name.nullish(),
    params: name.nullish(),
    vramResidentBytes: amount.nullish(),
    runs: z.object({ totals: z.array(points).max(100) }).optional(),
    results: z.array(OriginalResult).max(ScenarioId.options.length).default([]),
  })
  .refine(({ total, max, runs }) => Math.max(total, ...(runs?.totals ?? [])) <= max, {
    error: "a total is above its maximum",
  })
  .refine(({ total, results }) => results.length === 0 || sum(results.map(({ score }) => score)) === total, {
    error: "the total is not the sum of the results",
  });

/** The original arena's three shapes: a compact run, a `mode: "full"` run, and the published totals. */
const Original = z.object({
  mode: name.optional(),
  gpu: name.nullish(),
  mcpVersion: name.nullish(),
  source: z.string().optional(),
  scenarios: z
    .array(
      z.union([
        ScenarioId,
        z.object({ id: ScenarioId, primary: z.array(name).optional(), partial: z.array(name).optional() }),
      ]),
    )
    .min(1)
    .max(ScenarioId.options.length),
  leaderboard: z.array(Entry).min(1).max(200),
});
export type Original = z.infer<typeof Original>;

/** Whether a parsed arena-results.json is ours, and not the original arena's. */
export function isOwnResults(value: unknown): boolean {
  return isObject(value) && "resultsVersion" in value;
}

export function parseOriginal(value: unknown): Original {
  if (isOwnResults(value))
    throw new RecordError("malformed", "Comfy Arena wrote this file, from the records in runs/. Copy or submit those");
  return conform(Original, value, "as a results file of the original arena, it");
}

function resultOf(result: z.infer<typeof OriginalResult>, file: Original): Result {
  const { scenario, score, rounds, nudges, seconds } = result;
  const finalAnswer = cut(result.finalAnswer ?? "", 500);
  const attemptedTools = result.attemptedTools ?? result.okTools;
  const family = file.scenarios.flatMap((item) =>
    typeof item === "object" && item.id === scenario ? [item.primary ?? [], item.partial ?? []].flat() : [],
  );
  const wrongTools = family.length > 0 ? attemptedTools.filter((tool) => !family.includes(tool)) : [];
  const verdict =
    finalAnswer.startsWith("(harness error:") && score < 2
      ? {
          verdict: "ERROR" as const,
          score: null,
          reason: `the model's endpoint failed; the original arena scored that ${score}`,
        }
      : {
          verdict: (["FAIL", "PARTIAL", "PASS"] as const)[score],
          score,
          reason: "as the original arena reported it; unverified",
        };
  return { scenario, ...verdict, cause: null, rounds, nudges, seconds, attemptedTools, wrongTools, finalAnswer };
}

/** One trial for each run of an entry. The original kept the results of the best run alone. */
export async function trialsOfEntry(file: Original, entry: Original["leaderboard"][number]): Promise<Trial[]> {
  const version = entry.mcpVersion ?? file.mcpVersion ?? null;
  const scenarios = [...new Set(file.scenarios.map((item) => (typeof item === "string" ? item : item.id)))];
  const surface = ["comfyui-mcp", version, file.source ? "published totals" : `${file.mode ?? "compact"} mode`]
    .filter(Boolean)
    .join(" ");
  const about = {
    kind: "imported" as const,
    surface,
    suiteVersion: null,
    toolTextHash: null,
    limits: null,
    scenarios,
    max: 2 * scenarios.length,
  };
  const cohort: Cohort = { key: await keyOf(about), suite: null, ...about };
  const known = {
    name: entry.model,
    tier: entry.tier,
    quantization: entry.quant ?? null,
    parameterSize: entry.params ?? null,
  };
  const model = blankInfo({ ...known, api: "imported", vramBytes: entry.vramResidentBytes ?? null });
  const results = entry.results.map((result) => resultOf(result, file));
  const others = [...(entry.runs?.totals ?? [])];
  if (others.includes(entry.total)) others.splice(others.indexOf(entry.total), 1);
  const runs = [
    results.length > 0 ? { ...totalsOf(results), results } : { total: entry.total, max: entry.max, results },
    ...others.map((total) => ({ total, max: entry.max, results: [] })),
  ];
  const row = await rowKey(model);
  // The original adds runs to an entry as they are played, so a run is known by its total and its place among equals.
  const placeOf = (index: number): number =>
    runs.slice(0, index).filter(({ total }) => total === runs[index]?.total).length;
  return Promise.all(
    runs.map(async (run, index) => ({
      id: await keyOf([cohort.key, row, run.total, run.max, placeOf(index)]),
      cohort,
      row,
      model,
      seed: null,
      complete: run.max === cohort.max,
      owed: 0,
      ...run,
      usage: { inputTokens: null, outputTokens: null, cost: null },
      servedBy: [],
      conditions: {
        gpu: file.gpu ?? null,
        comfyui: null,
        checkpoint: null,
        arena: null,
        surface: version,
        registry: null,
      },
      descriptions: {},
    })),
  );
}
