import { canonical } from "../record/json.ts";
import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import type { Suite } from "../tasks/suite.ts";
import { checkToolServer } from "./crashes.ts";
import { combineGates, type Gate } from "./gate.ts";
import { fisher, groupBy, type Share, sum } from "./stats.ts";
import { type Cohort, normalName, type Trial } from "./trial.ts";

const SUITE_LEVEL = 0.005;
/** The levels of `levelFor` are for this many scenarios. More scenarios share them out. */
const SCENARIOS_A_LEVEL = 10;
const ADVISED_TRIALS = 5;

/**
 * The test's level for one scenario. Five trials give so few outcomes that 2.5% raises about 3% of false alarms over
 * ten scenarios; more trials use more of their level, so it falls to the 0.5% that ten scenarios can each be given.
 */
function levelFor(trials: number, scenarios: number): number {
  const share = Math.min(1, SCENARIOS_A_LEVEL / scenarios);
  if (trials <= 5) return 0.025 * share;
  return (trials <= 7 ? 0.011 : 0.005) * share;
}

/** With too few trials, not even a fall from always to never is beyond chance. */
function canTell(trials: number, scenarios: number): boolean {
  return fisher({ hits: trials, of: trials }, { hits: 0, of: trials }) <= levelFor(trials, scenarios);
}

type Likeness = Partial<Pick<Cohort, "kind" | "surface" | "agent" | "suite" | "suiteVersion">>;

/**
 * The trials of a model in the cohort that it played last, by name: its weights may be what has changed. Cohorts of the
 * same suite as `like` come first, and among those the ones with its server and surface.
 */
function latestOf(trials: Trial[], name: string, like: Likeness = {}): Trial[] {
  const own = trials.filter((trial) => trial.seed !== null && normalName(trial.model.name) === normalName(name));
  const prefer = (among: Trial[], keys: (keyof Likeness)[]): Trial[] => {
    const alike = among.filter(({ cohort }) => keys.every((key) => cohort[key] === like[key]));
    return alike.length > 0 ? alike : among;
  };
  const last = prefer(prefer(prefer(own, ["suite", "suiteVersion"]), ["agent"]), ["kind", "surface"]).at(-1);
  return own.filter(({ cohort, row }) => cohort.key === last?.cohort.key && row === last.row);
}

/** Undefined for a model that the folder does not have. */
export function seedsToReuse(before: Trial[], model: ModelInfo, suite: Suite): number[] | undefined {
  const agent = model.api === "agent" || undefined;
  const latest = latestOf(before, model.name, { suite: suite.name, suiteVersion: suite.version, agent });
  const seeds = [...new Set(latest.flatMap(({ seed }) => seed ?? []))];
  return seeds.length > 0 ? seeds : undefined;
}

/** By seed, the latest verdict on a scenario. One that is no longer offered, or reached, has been lost. */
function passesBySeed(trials: Trial[], id: ScenarioId): Map<number | null, boolean> {
  const passes = new Map<number | null, boolean>();
  for (const { seed, results, unreached } of trials) {
    if (unreached?.includes(id)) passes.set(seed, false);
    const verdict = results.find(({ scenario }) => scenario === id)?.verdict;
    if (verdict && verdict !== "ERROR") passes.set(seed, verdict === "PASS");
  }
  return passes;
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

function judgeScenario(name: string, id: ScenarioId, change: Change | undefined, scenarios: number): Gate {
  const gate = (verdict: Gate["verdict"], finding: string): Gate => ({ verdict, findings: [finding] });
  if (!change) return gate("inconclusive", `${name}: the earlier results have no score for ${id} on these seeds.`);
  const { was, is } = change;
  if (is.hits >= was.hits) return { verdict: "pass", findings: [] };
  if (fisher(was, is) <= levelFor(is.of, scenarios)) return gate("fail", `${name} dropped: ${id} ${told(change)}.`);
  if (canTell(is.of, scenarios)) return gate("pass", `${name}: ${id} ${told(change)}, which alone is within chance.`);
  let advised = ADVISED_TRIALS;
  while (!canTell(advised, scenarios)) advised++;
  return gate("inconclusive", `${name}: ${id} ${told(change)}. That is too few trials to tell; record ${advised}.`);
}

/** Text that all scenarios share can make each a little worse, and none of them beyond chance. */
function judgeSuite(name: string, changes: Change[]): Gate {
  const pooled = (key: keyof Change): Share => ({
    hits: sum(changes.map((change) => change[key].hits)),
    of: sum(changes.map((change) => change[key].of)),
  });
  const all = { was: pooled("was"), is: pooled("is") };
  const isBroad = changes.filter(({ was, is }) => is.hits < was.hits).length > 1;
  return isBroad && fisher(all.was, all.is) <= SUITE_LEVEL
    ? { verdict: "fail", findings: [`${name} dropped over the whole suite: its attempts ${told(all)}.`] }
    : { verdict: "pass", findings: [] };
}

function changedText(before: Trial, after: Trial): string[] {
  const tools = [...new Set([before, after].flatMap(({ descriptions }) => Object.keys(descriptions)))].sort();
  const noteOn = (tool: string): string => {
    if (!(tool in before.descriptions)) return `${tool} (new)`;
    return tool in after.descriptions ? tool : `${tool} (removed)`;
  };
  const changed = tools.filter((tool) => before.descriptions[tool] !== after.descriptions[tool]).map(noteOn);
  if (changed.length > 0) return [`Descriptions that changed: ${changed.join(", ")}.`];
  return before.cohort.toolTextHash === after.cohort.toolTextHash
    ? []
    : ["The catalog or the server's instructions changed; no tool's description did."];
}

function judgeModel(name: string, all: Trial[], after: Trial[]): Gate {
  const [now] = after;
  const before = latestOf(all, name, now?.cohort);
  const [then] = before;
  const doubt = (finding: string): Gate => ({ verdict: "inconclusive", findings: [`${name}: ${finding}`] });
  if (!then || !now) return doubt("the earlier results have no trial of this model.");
  if (then.cohort.agent !== now.cohort.agent)
    return doubt("one run is an agent program's and the other the arena's own loop's, so they do not compare.");
  const differing = (["kind", "suite", "suiteVersion", "limits"] as const).find(
    (key) => canonical(then.cohort[key]) !== canonical(now.cohort[key]),
  );
  if (differing) {
    const [was, is] = [then, now].map(({ cohort }) => canonical(cohort[differing]));
    return doubt(`the runs differ in ${differing} (${was}, now ${is}), so they do not compare.`);
  }
  const playedOnly = (trials: Trial[]): Trial[] => trials.map((trial) => ({ ...trial, unreached: [] }));
  // A baseline of chosen sizes played on past its failures, so what only it reached is no loss.
  const later = before.some(({ complete }) => complete) ? after : playedOnly(after);
  const changes = then.cohort.scenarios.map((id) => ({ id, change: changeIn(id, before, later) }));
  // One unlucky stop loses many sizes at once, which the pooled test would take for as many failures.
  const pooled = then.cohort.scenarios.flatMap((id) => changeIn(id, playedOnly(before), playedOnly(after)) ?? []);
  const gate = combineGates([
    judgeSuite(name, pooled),
    ...changes.map(({ id, change }) => judgeScenario(name, id, change, changes.length)),
    ...(after.some(({ owed }) => owed > 0) ? [doubt("some of its attempts were not scored.")] : []),
  ]);
  const earlierSeeds = new Set(before.map(({ seed }) => seed));
  const shared = new Set(after.map(({ seed }) => seed).filter((seed) => earlierSeeds.has(seed))).size;
  const summary =
    gate.verdict === "pass" ? [`${name}: no scenario dropped beyond chance over ${plural(shared, "seed")}.`] : [];
  const changed = now.cohort.agent ? "command" : "weights or sampling settings";
  const settings = then.row === now.row ? [] : [`${name}: its ${changed} changed.`];
  return { verdict: gate.verdict, findings: [...summary, ...gate.findings, ...settings, ...changedText(then, now)] };
}

/** Whether any scenario of any model in `after` has dropped, on the seeds that both sets played. */
export function compareTrials(before: Trial[], after: Trial[]): Gate {
  const played = after.filter(({ seed }) => seed !== null);
  const models = groupBy(played, ({ model }) => normalName(model.name)).map(([{ model }]) => ({
    name: model.name,
    latest: latestOf(played, model.name),
  }));
  return combineGates([
    ...checkToolServer(
      models.flatMap(({ latest }) => latest),
      before,
    ),
    ...models.map(({ name, latest }) => judgeModel(name, before, latest)),
  ]);
}
