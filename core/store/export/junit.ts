import { html } from "hono/html";
import { sum } from "../../ranking/stats.ts";
import type { Result } from "../../ranking/trial.ts";
import type { Attempt, Verdict } from "../../record/schema.ts";
import { figure } from "../../record/text.ts";
import { suiteText } from "../../report/words.ts";
import { ATTEMPTS_VERSION, type Chosen, type Loaded } from "./attempts.ts";

/** A PARTIAL is a task that was not done, and an ERROR is not the model's doing. */
const ELEMENTS: Record<Verdict["verdict"], "failure" | "error" | "skipped" | undefined> = {
  PASS: undefined,
  PARTIAL: "failure",
  FAIL: "failure",
  ERROR: "error",
  NOT_OFFERED: "skipped",
};

/** XML cannot hold these, not even as references. */
const ILLEGAL = /[^\P{Cc}\t\r\n]|[\p{Cs}\ufffe\uffff]/gu;

function escaped(value: string | number | boolean): string {
  return String(html`${String(value).replace(ILLEGAL, "\ufffd")}`);
}

function attributes(values: Record<string, string | number | boolean>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}="${escaped(value)}"`)
    .join(" ");
}

function totalsOf(results: Result[]): Record<string, string | number> {
  const count = (element: string): number => results.filter(({ verdict }) => ELEMENTS[verdict] === element).length;
  return {
    tests: results.length,
    failures: count("failure"),
    errors: count("error"),
    skipped: count("skipped"),
    time: figure(sum(results.map(({ seconds }) => seconds)), 3),
  };
}

/** The model's reply is kept out of <system-out>, where CI servers read "[[ATTACHMENT|path]]" as an order. */
function outcomeOf({ result: { verdict, reason }, finalAnswer }: Attempt): string | undefined {
  const element = ELEMENTS[verdict];
  if (!element) return undefined;
  if (element === "skipped") return `<skipped ${attributes({ message: reason })}/>`;
  const detail = finalAnswer ? `${reason}\n\nFinal reply:\n${finalAnswer}` : reason;
  return `<${element} ${attributes({ type: verdict, message: reason })}>${escaped(detail)}</${element}>`;
}

function testCase({ trial }: Loaded, attempt: Attempt): string[] {
  const name = `${attempt.scenario} (seed ${trial.seed})`;
  const about = attributes({ classname: trial.model.name, name, time: figure(attempt.seconds, 3) });
  const outcome = outcomeOf(attempt);
  return outcome ? [`<testcase ${about}>`, `  ${outcome}`, "</testcase>"] : [`<testcase ${about}/>`];
}

function testSuite(loaded: Loaded): string {
  const { trial, ranked, results, attempts } = loaded;
  const { cohort, row, id } = trial;
  const name = `${trial.model.name}, ${suiteText(cohort)}, seed ${trial.seed} (${id.slice(0, 8)})`;
  const about = { surface: cohort.surface, server: cohort.kind, ranked, cohort: cohort.key, row, trial: id };
  const properties = Object.entries({ attemptsVersion: ATTEMPTS_VERSION, ...about });
  const inside = [
    "<properties>",
    ...properties.map(([key, value]) => `  <property ${attributes({ name: key, value })}/>`),
    "</properties>",
    ...attempts.flatMap((attempt) => testCase(loaded, attempt)),
  ];
  const lines = [
    `<testsuite ${attributes({ name, ...totalsOf(results) })}>`,
    ...inside.map((line) => `  ${line}`),
    "</testsuite>",
  ];
  return lines.map((line) => `  ${line}\n`).join("");
}

/** A test suite for each trial, and a test case for each attempt. */
export async function* junit(trials: AsyncIterable<Loaded>, chosen: Chosen[]): AsyncGenerator<string> {
  const totals = totalsOf(chosen.flatMap(({ results }) => results));
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${attributes({ name: "Comfy Arena", ...totals })}>\n`;
  for await (const loaded of trials) yield testSuite(loaded);
  yield "</testsuites>\n";
}
