import { Stop } from "../players/budget.ts";
import { compareTrials } from "../ranking/compare.ts";
import { checkToolServer } from "../ranking/crashes.ts";
import { checkMinScore, combineGates, type Gate } from "../ranking/gate.ts";
import type { Trial } from "../ranking/trial.ts";
import { shownStderr } from "../record/redact.ts";
import type { RecordHead } from "../record/schema.ts";
import type { Warn } from "../store/results/files.ts";
import { describeDamagedRecords } from "../store/results/records.ts";
import { readTrials } from "../store/results/reports.ts";
import { NoToolServer, SetupError } from "../system/errors.ts";
import { loggable, logLine } from "../system/log.ts";
import type { Settings } from "./settings.ts";

/** The trials that --compare names. A folder with none is a mistake in the settings, and must not pass for an outage. */
export async function earlierTrials({ compare }: Pick<Settings, "compare">, warn: Warn): Promise<Trial[] | undefined> {
  if (!compare) return undefined;
  const [damage] = await describeDamagedRecords(compare);
  if (damage)
    throw new SetupError(
      `${damage}. Without it the gate could miss a drop, so restore it, or take it out of the baseline.`,
    );
  const trials = (await readTrials(compare, warn)).filter(({ seed }) => seed !== null);
  if (trials.length === 0)
    throw new SetupError(
      `${compare} has no records to compare with. Make them with \`run --trials 5 --out ${compare}\`, and keep its runs/ folder.`,
    );
  return trials;
}

export interface Gated {
  minScore: number | undefined;
  before: Trial[] | undefined;
  trials: Trial[];
  /** The trials that were planned, whether or not they have a record. */
  planned: Pick<RecordHead, "id" | "model">[];
  /** Other reasons why something is missing. */
  doubts: string[];
}

/** The trials less the incomplete ones whose seed was played again in full. Nothing resumes those. */
function withoutSuperseded(trials: Trial[]): Trial[] {
  const drawOf = ({ cohort, row, seed }: Trial): string => [cohort.key, row, seed].join();
  const completed = new Set(trials.filter(({ complete }) => complete).map(drawOf));
  return trials.filter((trial) => trial.complete || !completed.has(drawOf(trial)));
}

/** Undefined where no gate was asked for. */
export function gateOf({ minScore, before, trials: all, planned, doubts }: Gated): Gate | undefined {
  if (minScore === undefined && !before) return undefined;
  const trials = withoutSuperseded(all);
  const unplayed = planned.filter(({ id }) => !all.some((trial) => trial.id === id)).map(({ model }) => model.name);
  const findings = [...doubts.map(logLine), ...unplayed.map((name) => `${name} has trials that were not played.`)];
  return combineGates([
    ...(before ? [] : checkToolServer(trials)),
    ...(minScore === undefined ? [] : [checkMinScore(trials, minScore, unplayed)]),
    ...(before ? [compareTrials(before, trials)] : []),
    ...(findings.length > 0 ? [{ verdict: "inconclusive" as const, findings }] : []),
  ]);
}

/** The gate of a run that an error stopped. Undefined where none was asked for, or the settings are at fault. */
export function gateOfFailure(
  error: unknown,
  { minScore, compare }: Pick<Settings, "minScore" | "compare">,
): Gate | undefined {
  if (minScore === undefined && !compare) return undefined;
  if (error instanceof NoToolServer)
    return { verdict: "fail", findings: [logLine(error.message)], stderr: shownStderr(loggable(error.stderr)) };
  const isOutage = error instanceof Stop || (error instanceof SetupError && error.unavailable);
  return isOutage ? { verdict: "inconclusive", findings: [logLine(error.message)] } : undefined;
}
