import { keyOf } from "../record/json.ts";
import { usesResponses, withTrueTier } from "../record/model-info.ts";
import { attemptedTools, helperTools, isOffered, wrongTools } from "../record/profile.ts";
import type { Attempt, Limits, ModelInfo, RunRecord, ScenarioId, Usage, Verdict } from "../record/schema.ts";
import { cutStart } from "../record/text.ts";
import type { Scenario, Suite } from "../tasks/suite.ts";
import { findSuite } from "../tasks/suites/catalog.ts";
import { chartCourse, hasTracks, keepReached } from "../tasks/suites/early-stop.ts";
import { suiteKey, suiteOf } from "../tasks/suites/rescore.ts";
import { sum } from "./stats.ts";

const ANSWER_EXCERPT = 400;

type Listing = Pick<Scenario, "id" | "title" | "band">;

/** The runs that compare. */
export interface Cohort {
  key: string;
  kind: "real" | "sandbox" | "imported";
  surface: string;
  /** Agent programs played, and not models in the arena's own loop. */
  agent?: true;
  /** Both are null for imported results. */
  suite: string | null;
  suiteVersion: Suite["version"] | null;
  /** A suite folder's tasks, which no catalog knows. */
  folder?: Listing[];
  toolTextHash: string | null;
  limits: Limits | null;
  /** The scenarios that its surface offers. */
  scenarios: ScenarioId[];
  max: number;
}

export interface Result extends Verdict {
  scenario: ScenarioId;
  cause: Attempt["ending"]["cause"] | null;
  rounds: number;
  nudges: number;
  seconds: number;
  attemptedTools: string[];
  wrongTools: string[];
  /** The helpers that it passed with, or that it failed with while it called none of the scenario's own tools. */
  helperTools?: string[];
  finalAnswer: string;
  refusedRoutes?: string[];
  /** Of a tool server that broke. */
  stderr?: string;
}

/** What ranking needs of a record, or of an imported result. */
export interface Trial {
  id: string;
  cohort: Cohort;
  /** Equal for trials of one model with one set of sampling settings. */
  row: string;
  model: ModelInfo;
  seed: number | null;
  /** Every offered scenario has a score, or was not reached. Where a suite has tracks, they kept the early stop. */
  complete: boolean;
  /** How many of the attempts that were asked for are missing, or ERROR. */
  owed: number;
  total: number;
  max: number;
  results: Result[];
  /** The sizes above an early stop. They have no result, and count as 0 in `total` and `max`. */
  unreached?: ScenarioId[];
  usage: Usage;
  servedBy: string[];
  conditions: Record<"gpu" | "comfyui" | "checkpoint" | "arena" | "surface" | "registry", string | null>;
  descriptions: Record<string, string>;
  /** Its file in a results folder, without the extension. */
  file?: string;
}

export function normalName(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/:latest$/, "");
}

export function rowKey(model: ModelInfo): Promise<string> {
  // Which field carried the output limit is no matter of sampling. But only the Responses API passes reasoning back.
  const { maxOutputField: _field, ...sampling } = model.sampling;
  const identity = model.digest ?? [model.provider, normalName(model.name)];
  return keyOf([usesResponses(model) ? "responses" : model.api, identity, model.quantization, sampling]);
}

/** Equal for the rows of one name that differ in their digest alone. */
export function settingsKey(model: ModelInfo): Promise<string> {
  return rowKey({ ...model, digest: null });
}

/** All the scenarios of a cohort's suite, offered or not. */
export function scenariosOfCohort({ suite, suiteVersion, folder }: Cohort): Listing[] | undefined {
  return folder ?? findSuite(suite, suiteVersion)?.scenarios;
}

async function cohortOf(record: RunRecord): Promise<Cohort> {
  const { surface, limits, server } = record;
  const suite = suiteOf(record);
  const { toolTextHash, profile, descriptions } = surface;
  const scenarios = suite.scenarios.map(({ id }) => id).filter((id) => isOffered(profile, id));
  // The hash is the sender's word. With the text that a hub shows in the key, nobody can change it for a whole cohort.
  const key = await keyOf([suiteKey(suite), surface.name, toolTextHash, descriptions, profile, limits, server.kind]);
  return {
    key,
    kind: server.kind,
    surface: surface.name,
    ...(profile.agent && { agent: true }),
    suite: suite.name,
    suiteVersion: suite.version,
    ...(suite.manifest && { folder: suite.scenarios.map(({ id, title, band }) => ({ id, title, band })) }),
    toolTextHash,
    limits,
    scenarios,
    max: 2 * scenarios.length,
  };
}

export function totalsOf(results: Verdict[]): Pick<Trial, "total" | "max"> {
  const scores = results.flatMap((result) => result.score ?? []);
  return { total: sum(scores), max: 2 * scores.length };
}

/** Takes the record's verdicts as they stand: score it again first. */
export async function trialOf(record: RunRecord): Promise<Trial> {
  const { surface, server } = record;
  const suite = suiteOf(record);
  const cohort = await cohortOf(record);
  const attempts = keepReached(suite, record, record.attempts);
  const unreached = chartCourse(suite, record, attempts)
    .unreached.map(({ id }) => id)
    .filter((id) => cohort.scenarios.includes(id));
  const results = attempts.map(
    ({ scenario, result, ending, rounds, nudges, seconds, transcript, finalAnswer, evidence }): Result => {
      const tools = attemptedTools(transcript);
      const wrong = wrongTools(surface.profile, scenario, tools);
      const helpers = helperTools(surface.profile, scenario, tools, result.verdict === "PASS");
      // Copied, or the excerpt would keep the whole answer in memory.
      const excerpt = structuredClone(cutStart(finalAnswer, ANSWER_EXCERPT));
      return {
        scenario,
        ...result,
        cause: ending.cause,
        rounds,
        nudges,
        seconds,
        attemptedTools: tools,
        wrongTools: wrong,
        ...(helpers.length > 0 && { helperTools: helpers }),
        finalAnswer: excerpt,
        ...(evidence.refusedRoutes && { refusedRoutes: evidence.refusedRoutes }),
        ...(ending.stderr && { stderr: ending.stderr }),
      };
    },
  );
  const isScored = (id: ScenarioId): boolean =>
    unreached.includes(id) || results.some(({ scenario, score }) => scenario === id && score !== null);
  const spent = (key: keyof Usage): number | null =>
    attempts.some(({ usage }) => usage[key] === null) ? null : sum(attempts.map(({ usage }) => usage[key] ?? 0));
  const { total, max } = totalsOf(results);
  return {
    id: record.id,
    cohort,
    row: await rowKey(record.model),
    model: withTrueTier(record.model),
    seed: record.seed,
    complete: cohort.max > 0 && cohort.scenarios.every(isScored) && (record.earlyStop ?? !hasTracks(suite)),
    owed: cohort.scenarios.filter((id) => record.scenarios.includes(id) && !isScored(id)).length,
    total,
    max: max + 2 * unreached.length,
    results,
    ...(unreached.length > 0 && { unreached }),
    usage: { inputTokens: spent("inputTokens"), outputTokens: spent("outputTokens"), cost: spent("cost") },
    servedBy: [...new Set(attempts.flatMap((attempt) => attempt.servedBy))],
    conditions: {
      gpu: server.gpu,
      comfyui: server.version,
      checkpoint: server.checkpoint,
      arena: record.arenaVersion,
      surface: surface.version,
      registry: server.registry,
    },
    descriptions: surface.descriptions,
  };
}

/**
 * The trials less the repeats: of a row's complete trials on one seed, only the first counts, as on a hub. The same
 * tasks again are no new sample, and would narrow an interval falsely.
 */
export function withoutRepeats(trials: Trial[]): Trial[] {
  const played = new Set<string>();
  return trials.filter(({ id, cohort, row, seed, complete }) => {
    const draw = JSON.stringify([cohort.key, row, seed ?? id]);
    if (played.has(draw)) return false;
    if (complete) played.add(draw);
    return true;
  });
}

export function byMerit(a: Record<"score" | "nudges" | "rounds" | "seconds", number>, b: typeof a): number {
  return b.score - a.score || a.nudges - b.nudges || a.rounds - b.rounds || a.seconds - b.seconds;
}

export function bestTrial(trials: Trial[]): Trial | undefined {
  const merits = trials.map((trial) => {
    // An imported run with nothing but a total loses every tie.
    const spent = (key: "nudges" | "rounds" | "seconds"): number =>
      trial.results.length > 0 ? sum(trial.results.map((result) => result[key])) : 1e9;
    return { trial, score: trial.total, nudges: spent("nudges"), rounds: spent("rounds"), seconds: spent("seconds") };
  });
  return merits.sort(byMerit)[0]?.trial;
}
