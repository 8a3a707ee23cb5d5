import { connectModels } from "../players/connect.ts";
import { seedsToReuse } from "../ranking/compare.ts";
import { mean, sum } from "../ranking/stats.ts";
import { normalName } from "../ranking/trial.ts";
import { blankInfo } from "../record/model-info.ts";
import { withoutHome } from "../record/paths.ts";
import type { ScenarioId } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import { money } from "../report/words.ts";
import type { Warn } from "../store/results/files.ts";
import { labelOf, scaleLimits, scenarioOf } from "../tasks/suite.ts";
import { FAILURES_TO_STOP } from "../tasks/suites/early-stop.ts";
import { formatDuration } from "./duration.ts";
import { earlierTrials } from "./gates.ts";
import { isSuperseded, type Known, knownTrials, scenariosLeft } from "./known.ts";
import { newSeeds } from "./plan.ts";
import type { Settings } from "./settings.ts";
import { findServerProfile } from "./surface.ts";

/**
 * The mean of the `earlier` trials' attempts at the same scenarios, times the attempts that are `ahead`. Under the early
 * stop, each of those counts as often as the finished trials reached it.
 */
function estimate(ahead: ScenarioId[], earlier: Known[], { suite, limits, earlyStop }: Settings): string {
  const samples = earlyStop ? earlier.filter(({ head }) => !head) : earlier;
  const attempts = samples.flatMap(({ finished }) => finished).filter(({ scenario }) => ahead.includes(scenario));
  if (attempts.length === 0) {
    const scenarios = ahead.flatMap((id) => scenarioOf(suite, id) ?? []);
    const ms = sum(scenarios.map((scenario) => (scenario.turns ?? 1) * scaleLimits(limits, scenario).timeoutMs));
    return `No earlier trial tells how long they take. The time limit allows ${formatDuration(ms / 1000)}.`;
  }
  const countAhead = (id: ScenarioId): number => ahead.filter((other) => other === id).length;
  const expected = earlyStop
    ? sum(attempts.map(({ scenario }) => countAhead(scenario))) / samples.length
    : ahead.length;
  const scale = (values: (number | null)[]): number =>
    values.includes(null) ? 0 : mean(values as number[]) * expected;
  const usages = attempts.map(({ usage }) => usage);
  const tokens = scale(usages.map((usage) => usage.inputTokens)) + scale(usages.map((usage) => usage.outputTokens));
  const cost = scale(usages.map((usage) => usage.cost));
  const parts = [
    formatDuration(scale(attempts.map(({ seconds }) => seconds))),
    tokens > 0 && `${tokens.toLocaleString("en-US", { maximumSignificantDigits: 2 })} tokens`,
    cost > 0 && `a cost of ${money(cost)}`,
  ];
  return `About ${parts.filter(Boolean).join(", ")}, going by ${plural(attempts.length, "earlier attempt")}.`;
}

/** Only Ollama can tell which of the default models there are. Named models are taken on trust. */
async function listModelNames({ agent, models, provider }: Settings): Promise<string[]> {
  return agent?.names ?? models ?? (await connectModels(undefined, provider)).models.map((model) => model.info().name);
}

/** The lines of `run --dry-run`. It starts nothing and writes nothing. */
export async function describeRun(settings: Settings, warn: Warn): Promise<string[]> {
  const { suite, out, compare, resume, earlyStop } = settings;
  const tools = (await findServerProfile(settings))?.name ?? settings.tools.toLowerCase();
  const before = await earlierTrials(settings, warn);
  const known = await knownTrials(out, warn);
  const baseline = compare ? await knownTrials(compare, () => {}) : [];
  const models = (await listModelNames(settings)).map(withoutHome).map((name) => {
    const isAlike = (trial: Known): boolean =>
      normalName(trial.model) === normalName(name) &&
      trial.suite === labelOf(suite) &&
      trial.tools === tools &&
      trial.earlyStop === earlyStop;
    const alike = known.filter(isAlike);
    const own = alike.filter((trial) => trial.plan === alike.at(-1)?.plan && !isSuperseded(trial, alike));
    // Seeds are reused by name, and by whether an agent program plays.
    const info = blankInfo({ name, api: settings.agent ? "agent" : "openai", tier: "" });
    const seeds = newSeeds(settings, before && seedsToReuse(before, info, suite), own, 0);
    const ahead = [
      ...(resume ? own.flatMap(scenariosLeft) : []),
      ...seeds.flatMap(() => settings.scenarios.map(({ id }) => id)),
    ];
    return { name, ahead, earlier: own.length > 0 ? own : baseline.filter(isAlike) };
  });
  const total = sum(models.map(({ ahead }) => ahead.length));
  const count = (attempts: number): string =>
    `${earlyStop && attempts > 0 ? "up to " : ""}${plural(attempts, "attempt")}`;
  return [
    `The run would play ${count(total)} of ${labelOf(suite)}, with the ${tools} tools.`,
    ...models.map(({ name, ahead, earlier }) =>
      ahead.length > 0
        ? `  ${name}: ${count(ahead.length)}. ${estimate(ahead, earlier, settings)}`
        : `  ${name}: nothing is left to play.`,
    ),
    ...(earlyStop ? [`Each track stops after ${FAILURES_TO_STOP} failures in a row.`] : []),
    ...(resume ? ["This assumes that each model plays with the settings of its latest trial."] : []),
    "Times are the models' own, one attempt after another. Renders, loading and retries come on top.",
    "This was a dry run: nothing was played or written.",
  ];
}
