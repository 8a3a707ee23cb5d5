import { canonical } from "../record/json.ts";
import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import { combineGates, type Gate } from "./gate.ts";
import { fisher, groupBy, type Share } from "./stats.ts";
import { normalName, type Trial } from "./trial.ts";

/** With fewer trials, not even a fall from always to never is beyond chance. */
const MIN_TRIALS = 4;

/**
 * The test's level for one scenario. Five trials give so few outcomes that 2.5% raises about 3% of false alarms over a
 * whole ladder; more trials use more of their level, so it falls to the 0.5% that ten scenarios can each be given.
 */
function levelFor(trials: number): number {
  return trials <= 5 ? 0.025 : trials <= 7 ? 0.011 : 0.005;
}

/** The trials of a model in the cohort that it played last, by name: its weights may be what has changed. */
function latestOf(trials: Trial[], name: string, like?: Trial): Trial[] {
  const own = trials.filter((trial) => trial.seed !== null && normalName(trial.model.name) === normalName(name));
  const alike = own.filter(({ cohort }) => cohort.kind === like?.cohort.kind && cohort.surface === like.cohort.surface);
  const last = (alike.length > 0 ? alike : own).at(-1);
  return own.filter(({ cohort, row }) => cohort.key === last?.cohort.key && row === last.row);
}

/** Undefined for a model that the folder does not have. */
export function seedsToReuse(before: Trial[], model: ModelInfo): number[] | undefined {
  const seeds = [...new Set(latestOf(before, model.name).flatMap(({ seed }) => seed ?? []))];
  return seeds.length > 0 ? seeds : undefined;
}

/** By seed, the latest verdict on a scenario. One that is no longer offered has been lost, not left out. */
function passesBySeed(trials: Trial[], id: ScenarioId): Map<number | null, boolean> {
  return new Map(
    trials.flatMap(({ seed, results }) =>
      results
        .filter(({ scenario, verdict }) => scenario === id && verdict !== "ERROR")
        .map(({ verdict }) => [seed, verdict === "PASS"] as const),
    ),
  );
}

function judgeScenario(name: string, id: ScenarioId, before: Trial[], after: Trial[]): Gate {
  const [earlier, later] = [passesBySeed(before, id), passesBySeed(after, id)];
  const seeds = [...later.keys()].filter((seed) => earlier.has(seed));
  if (later.size > 0 && seeds.length === 0) {
    return {
      verdict: "inconclusive",
      findings: [`${name}: the earlier results have no score for ${id} on these seeds.`],
    };
  }
  const share = (passes: typeof earlier): Share => ({
    hits: seeds.filter((seed) => passes.get(seed)).length,
    of: seeds.length,
  });
  const [was, is] = [share(earlier), share(later)];
  if (is.hits >= was.hits) return { verdict: "pass", findings: [] };
  const change = `${id} passed ${is.hits} of ${is.of}, down from ${was.hits} of ${was.of}`;
  if (fisher(was, is) <= levelFor(seeds.length)) return { verdict: "fail", findings: [`${name} dropped: ${change}.`] };
  return seeds.length < MIN_TRIALS
    ? { verdict: "inconclusive", findings: [`${name}: ${change}. That is too few trials to tell; record 5.`] }
    : { verdict: "pass", findings: [`${name}: ${change}, which chance can explain.`] };
}

function changedText(before: Trial, after: Trial): string[] {
  const tools = [...new Set([before, after].flatMap(({ descriptions }) => Object.keys(descriptions)))].sort();
  const changed = tools
    .filter((tool) => before.descriptions[tool] !== after.descriptions[tool])
    .map((tool) =>
      tool in before.descriptions ? (tool in after.descriptions ? tool : `${tool} (removed)`) : `${tool} (new)`,
    );
  if (changed.length > 0) return [`Descriptions that changed: ${changed.join(", ")}.`];
  return before.cohort.toolTextHash === after.cohort.toolTextHash
    ? []
    : ["The catalog or the server's instructions changed; no tool's description did."];
}

function judgeModel(name: string, all: Trial[], after: Trial[]): Gate {
  const [now] = after;
  const before = latestOf(all, name, now);
  const [then] = before;
  const doubt = (finding: string): Gate => ({ verdict: "inconclusive", findings: [`${name}: ${finding}`] });
  if (!then || !now) return doubt("the earlier results have no trial of this model.");
  const differing = (["kind", "suiteVersion", "limits"] as const).find(
    (key) => canonical(then.cohort[key]) !== canonical(now.cohort[key]),
  );
  if (differing) {
    return doubt(
      `the runs differ in ${differing} (${canonical(then.cohort[differing])}, now ${canonical(now.cohort[differing])}), so they do not compare.`,
    );
  }
  const gate = combineGates([
    ...then.cohort.scenarios.map((id) => judgeScenario(name, id, before, after)),
    ...(after.some(({ owed }) => owed > 0) ? [doubt("some of its attempts were not scored.")] : []),
  ]);
  const shared = new Set(after.map(({ seed }) => seed).filter((seed) => before.some((trial) => trial.seed === seed)))
    .size;
  const summary =
    gate.verdict === "pass" ? [`${name}: no scenario dropped beyond chance over ${plural(shared, "seed")}.`] : [];
  const settings = then.row === now.row ? [] : [`${name}: its weights or sampling settings changed.`];
  return { verdict: gate.verdict, findings: [...summary, ...gate.findings, ...settings, ...changedText(then, now)] };
}

/** Whether any scenario of any model in `after` has dropped, on the seeds that both sets played. */
export function compareTrials(before: Trial[], after: Trial[]): Gate {
  const played = after.filter(({ seed }) => seed !== null);
  return combineGates(
    groupBy(played, ({ model }) => normalName(model.name)).map(([{ model }]) =>
      judgeModel(model.name, before, latestOf(played, model.name)),
    ),
  );
}
