import { availableParallelism } from "node:os";
import { figure } from "../core/record/text.ts";
import { report, startUp } from "./cli.ts";
import { envMemory, envSpeed } from "./env.ts";
import { crowd, growth } from "./growth.ts";
import { type HelperField, helperFalseAlarms, helperRecall } from "./helpers.ts";
import { horizon } from "./horizon.ts";
import { hostile } from "./hostile.ts";
import { pictures } from "./hub.ts";
import { judge, note } from "./measure.ts";
import { board } from "./pages.ts";
import { concurrency, overhead, toolText } from "./runner.ts";
import { gateFailureRate, suspectAccuracy } from "./simulations.ts";
import { workshop } from "./workshop.ts";

function suspects(): void {
  for (const trials of [20, 50, 100, 200, 1_000, 5_000]) {
    const { marked, byRule } = suspectAccuracy({ trials, tools: 30, skill: [0.4, 0.95] }, 200);
    const pair = ({ recall, precision }: typeof marked): string =>
      `recall ${figure(recall, 3)}, precision ${figure(precision, 3)}`;
    const detail = `${pair(marked)}; the plain rule: ${pair(byRule)}`;
    if (trials < 200) note(`${trials} trials: ${detail}`);
    else
      judge(
        `${trials} trials, the lower of the two`,
        Math.min(marked.recall, marked.precision),
        { atLeast: 0.95 },
        detail,
      );
  }
}

function helpers(): void {
  const skills: HelperField["skill"][] = [
    [0.4, 0.95],
    [0.05, 0.4],
  ];
  for (const skill of skills) {
    for (const trials of [2, 4, 8, 20, 50, 100, 200, 1_000]) {
      const field = { trials, skill };
      const title = `false alarms at ${trials} trials, passing ${skill.join(" to ")}`;
      judge(title, helperFalseAlarms(field, 200), { atMost: 0.05 }, `recall ${figure(helperRecall(field, 200), 3)}`);
    }
  }
}

function gate(): void {
  for (const trials of [5, 6, 7, 8, 10, 20]) {
    judge(`false alarms at ${trials} trials`, gateFailureRate({ trials, broken: false, runs: 10_000 }), {
      atMost: 0.05,
    });
    judge(`collapses caught at ${trials} trials`, gateFailureRate({ trials, broken: true, runs: 10_000 }), {
      atLeast: 0.95,
    });
  }
}

const BENCHMARKS = {
  overhead,
  workshop,
  horizon,
  toolText,
  concurrency,
  envSpeed,
  envMemory,
  report,
  board,
  startUp,
  pictures,
  growth,
  crowd,
  hostile,
  suspects,
  helpers,
  gate,
};
const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !(name in BENCHMARKS));
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are: ${Object.keys(BENCHMARKS).join(", ")}.`);

console.log(`Node ${process.version}, ${availableParallelism()} cores`);
for (const [name, run] of Object.entries(BENCHMARKS).filter(([key]) => wanted.length === 0 || wanted.includes(key))) {
  console.log(`\n${name}`);
  await run();
}
