import { compareTrials } from "../ranking/compare.ts";
import { checkMinScore, combineGates, type Gate } from "../ranking/gate.ts";
import type { Trial } from "../ranking/trial.ts";
import type { Warn } from "../results/files.ts";
import { readTrials } from "../results/publish.ts";
import { SetupError } from "../system/errors.ts";
import type { Settings } from "./settings.ts";

/** The trials that --compare names. A folder with none is a mistake in the settings, and must not pass for an outage. */
export async function earlierTrials({ compare }: Pick<Settings, "compare">, warn: Warn): Promise<Trial[] | undefined> {
  if (!compare) return undefined;
  const trials = (await readTrials(compare, warn)).filter(({ seed }) => seed !== null);
  if (trials.length === 0)
    throw new SetupError(
      `${compare} has no records to compare with. Make them with \`run --trials 5 --out ${compare}\`, and keep its runs/ folder.`,
    );
  return trials;
}

/** Undefined where no gate was asked for. `doubts` are reasons why trials are missing. */
export function gateOf(options: {
  minScore?: number;
  before?: Trial[];
  trials: Trial[];
  doubts: string[];
}): Gate | undefined {
  const { minScore, before, trials, doubts } = options;
  if (minScore === undefined && !before) return undefined;
  return combineGates([
    ...(minScore === undefined ? [] : [checkMinScore(trials, minScore)]),
    ...(before ? [compareTrials(before, trials)] : []),
    ...doubts.map((doubt): Gate => ({ verdict: "inconclusive", findings: [doubt] })),
  ]);
}
