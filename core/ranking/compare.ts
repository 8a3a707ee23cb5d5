import { canonical } from "../record/json.ts";
import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import { combineGates, type Gate } from "./gate.ts";
import { fisher, groupBy, type Share, sum } from "./stats.ts";
import { normalName, type Trial } from "./trial.ts";

/** With fewer trials, not even a fall from always to never is beyond chance. */
const MIN_TRIALS = 4;
const LADDER_LEVEL = 0.005;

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

interface Change {
  was: Share;
  is: Share;
}

/** A scenario's passes on the seeds that both sets played. Undefined if it was played now, on none of those. */
function changeIn(id: ScenarioId, before: Trial[], after: Trial[]): Change | undefined {
  const [earlier, later] = [passesBySeed(before, id), passesBySeed(after, id)];
  const seeds = [...later.keys()].filter((seed) => earlier.has(seed));
  const share = (passes: typeof earlier): Share => ({
    hits: seeds.filter((seed) => passes.get(seed)).length,
    of: seeds.length,
  });
  return later.size > 0 && seeds.length === 0 ? undefined : { was: share(earlier), is: share(later) };
}

function told({ was, is }: Change): string {
  return `passed ${is.hits} of ${is.of}, down from ${was.hits} of ${was.of}`;
}

function judgeScenario(name: string, id: ScenarioId, change: Change | undefined): Gate {
  if (!change)
    return {
      verdict: "inconclusive",
      findings: [`${name}: the earlier results have no score for ${id} on these seeds.`],
    };
  const { was, is } = change;
  if (is.hits >= was.hits) return { verdict: "pass", findings: [] };
  if (fisher(was, is) <= levelFor(is.of))
    return { verdict: "fail", findings: [`${name} dropped: ${id} ${told(change)}.`] };
  return is.of < MIN_TRIALS
    ? {
        verdict: "inconclusive",
        findings: [`${name}: ${id} ${told(change)}. That is too few trials to tell; record 5.`],
      }
    : { verdict: "pass", findings: [`${name}: ${id} ${told(change)}, which alone is within chance.`] };
}

/** Text that all scenarios share can make each a little worse, and none of them beyond chance. */
function judgeLadder(name: string, changes: Change[]): Gate {
  const pooled = (key: keyof Change): Share => ({
    hits: sum(changes.map((change) => change[key].hits)),
    of: sum(changes.map((change) => change[key].of)),
  });
  const all = { was: pooled("was"), is: pooled("is") };
  const isBroad = changes.filter(({ was, is }) => is.hits < was.hits).length > 1;
  return isBroad && fisher(all.was, all.is) <= LADDER_LEVEL
    ? { verdict: "fail", findings: [`${name} dropped over the whole ladder: its attempts ${told(all)}.`] }
    : { verdict: "pass", findings: [] };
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
  const changes = then.cohort.scenarios.map((id) => ({ id, change: changeIn(id, before, after) }));
  const gate = combineGates([
    judgeLadder(
      name,
      changes.flatMap(({ change }) => change ?? []),
    ),
    ...changes.map(({ id, change }) => judgeScenario(name, id, change)),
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
