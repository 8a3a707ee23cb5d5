import { availableParallelism } from "node:os";
import { figure } from "../core/record/text.ts";
import { report, startUp } from "./cli.ts";
import { concurrency } from "./concurrency.ts";
import { envMemory, envSpeed } from "./env.ts";
import { crowd, growth } from "./growth.ts";
import { type HelperField, helperFalseAlarms, helperRecall } from "./helpers.ts";
import { hostile } from "./hostile.ts";
import { judge, note } from "./measure.ts";
import { horizon, overhead, workshop } from "./overhead.ts";
import { pictures } from "./pictures.ts";
import { gateFailureRate, suspectAccuracy } from "./simulations.ts";
import { toolText } from "./tool-text.ts";

function suspects(): void {
  for (const trials of [20, 50, 100, 200, 1_000, 5_000]) {
    const { recall, precision } = suspectAccuracy({ trials, tools: 30, skill: [0.4, 0.95] }, 200).marked;
    const detail = `recall ${figure(recall, 3)}, precision ${figure(precision, 3)}`;
    if (trials < 200) note(`${trials} trials: ${detail}`);
    else judge(`${trials} trials, the lower of the two`, Math.min(recall, precision), { atLeast: 0.95 }, detail);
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
    const failureRate = (broken: boolean): number => gateFailureRate({ trials, broken, runs: 10_000 });
    judge(`false alarms at ${trials} trials`, failureRate(false), { atMost: 0.05 });
    judge(`collapses caught at ${trials} trials`, failureRate(true), { atLeast: 0.95 });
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
