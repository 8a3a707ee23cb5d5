import { MIN_TRIALS_FOR_INTERVAL } from "../core/ranking/interval.ts";
import { isClear, measureGap, playedOf, type Versus, versus } from "../core/ranking/versus.ts";
import { MAX_SEED } from "../core/record/schema.ts";
import { figure, plural } from "../core/record/text.ts";
import { namesApart } from "../core/report/distinctions.ts";
import { versusText } from "../core/report/versus-words.ts";
import { cohortLabel } from "../core/report/words.ts";
import { findOpponents, type Opponents, type Side } from "../core/store/results/opponents.ts";
import { requireTrials } from "./results.ts";
import type { Terminal } from "./terminal.ts";

const VERSUS_VERSION = 1;

function asJson({ cohort, a, b }: Opponents, result: Versus): string {
  const about = ({ row, trials }: Side): object => ({ model: row.model.name, row: row.key, trials: trials.length });
  const head = { versusVersion: VERSUS_VERSION, cohort: cohort.key, max: cohort.max, a: about(a), b: about(b) };
  return JSON.stringify({ ...head, ...result, gap: measureGap(a, b) }, null, 2);
}

/** Left alone, each model goes on from its own last seed, and the two may never meet. */
function sayHowToPlayMore(terminal: Terminal, { a, b }: Opponents, { interval, seeds, moreTrials }: Versus): void {
  const more = interval ? moreTrials : MIN_TRIALS_FOR_INTERVAL - seeds;
  const next = [...a.trials, ...b.trials].reduce((highest, { seed }) => Math.max(highest, (seed ?? 0) + 1), 0);
  if (more && next <= MAX_SEED) terminal.say(`To play them, run both as before, with --seed ${next} --trials ${more}.`);
}

function sayComparison(terminal: Terminal, opponents: Opponents, result: Versus): void {
  const { cohort, a, b } = opponents;
  const nameApart = namesApart([a.row, b.row]);
  const nameOf = ({ row }: Side): string => nameApart(row);
  const gap = measureGap(a, b);
  terminal.say(cohortLabel(cohort));
  for (const sentence of versusText(gap, result, nameOf(a), nameOf(b))) terminal.say(sentence);
  if (!isClear(gap)) sayHowToPlayMore(terminal, opponents, result);
  for (const side of [a, b]) {
    const unshared = side.trials.length - result.seeds;
    if (unshared > 0 && gap.seeds > 0)
      terminal.say(`Left out: ${plural(unshared, "seed")} that only ${nameOf(side)} has completed.`);
  }
  if (result.seeds === 0) return;

  terminal.say();
  terminal.say(`Totals out of ${cohort.max}, ${nameOf(a)} against ${nameOf(b)}:`);
  for (const totals of result.bySeed) terminal.say(`  seed ${totals.seed}: ${totals.a} against ${totals.b}`);
  terminal.say();
  terminal.say(result.scenarios.length > 0 ? "Scenarios that differ, by mean score out of 2:" : "No scenario differs.");
  for (const { scenario, seeds, ...means } of result.scenarios) {
    const where = `${seeds.length === 1 ? "seed" : "seeds"} ${seeds.join(", ")}`;
    terminal.say(`  ${scenario}: ${figure(means.a, 2)} against ${figure(means.b, 2)} (${where})`);
  }
}

export async function versusCommand(
  terminal: Terminal,
  wordA: string,
  wordB: string,
  out: string,
  options: { json?: boolean; cohort?: string },
): Promise<void> {
  const opponents = findOpponents(await requireTrials(terminal, out), wordA, wordB, options.cohort);
  const { cohort, a, b } = opponents;
  const result = versus(a.trials.map(playedOf), b.trials.map(playedOf), cohort);
  if (options.json) terminal.print(asJson(opponents, result));
  else sayComparison(terminal, opponents, result);
}
