import { seedsToReuse } from "../../ranking/compare.ts";
import type { ScenarioId } from "../../record/schema.ts";
import type { Warn } from "../../store/results/files.ts";
import { readFolderFile } from "../../store/results/folder.ts";
import { baselineTrials, earlierTrials } from "../gates.ts";
import { type Conditions, type Known, knownTrials, scenariosLeft } from "../known.ts";
import { once } from "../once.ts";
import { newSeeds, warnOfOthers, warnOfTaken } from "../plan.ts";
import type { Settings } from "../settings.ts";
import { type Ahead, attemptsAhead } from "./ahead.ts";
import { type History, historyOf } from "./history.ts";
import { isTaken, likelyPlan } from "./resumed.ts";
import { survey } from "./survey.ts";

export interface ModelForecast {
  conditions: Conditions;
  /** The attempts of each trial that has any to play. */
  trials: Ahead[][];
  history: History;
}

export interface Forecast {
  where: string;
  models: ModelForecast[];
}

interface Options {
  warn: Warn;
  signal: AbortSignal;
}

/** The scenarios that are left of each trial that a resume would take up. */
async function leftOf(own: Known[], out: string, { warn, signal }: Options): Promise<ScenarioId[][]> {
  const left = async (trial: Known): Promise<ScenarioId[]> => {
    if (!trial.head || !(await isTaken(out, trial, signal))) return scenariosLeft(trial);
    warnOfTaken(trial, warn);
    return [];
  };
  return Promise.all(own.map(left));
}

/** What a run with these settings would play, by the rules of `planTrials`, and with nothing written. */
export async function forecastRun(settings: Settings, given: Options): Promise<Forecast> {
  const { out, suite, resume } = settings;
  const warn = once(given.warn);
  const options = { ...given, warn };
  const before = await earlierTrials(settings, warn);
  const { where, players, seen } = await survey(settings, options);
  await readFolderFile(out, warn);
  const known = await knownTrials(out, warn);
  const earlier = [...(await baselineTrials(settings)), ...known];
  if (resume && !Object.values(seen).every(Boolean))
    warn("What is left to resume assumes that the models, the checkpoint and the tools are as they were.");

  const plans = new Set<string>();
  const forecastModel = async (conditions: Conditions): Promise<ModelForecast> => {
    const plan = await likelyPlan(conditions, seen, known, settings);
    plans.add(plan);
    const own = known.filter((trial) => trial.plan === plan);
    const resumed = resume ? await leftOf(own, out, options) : [];
    // Which seed a folder starts at does not change how many there are.
    const seeds = newSeeds(settings, before && seedsToReuse(before, conditions.model, suite), own, 0);
    const fresh = seeds.map(() => settings.scenarios.map(({ id }) => id));

    const history = historyOf(earlier, suite, conditions);
    const all = attemptsAhead(suite, conditions, history);
    const trials = [...resumed, ...fresh].map((ids) => all.filter(({ scenario }) => ids.includes(scenario)));
    return { conditions, trials: trials.filter((attempts) => attempts.length > 0), history };
  };
  const models = await Promise.all(players.map(forecastModel));
  if (resume) warnOfOthers(known, plans, warn);
  return { where, models };
}
