import xmlbuilder, { type XMLElement } from "xmlbuilder";
import { sum } from "../../ranking/stats.ts";
import type { Result, Trial } from "../../ranking/trial.ts";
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

/** Replaces what XML cannot hold, not even as a reference. */
function toXmlText(text: string): string {
  return text.replace(/[^\P{Cc}\t\r\n]|[\p{Cs}\ufffe\uffff]/gu, "\ufffd");
}

function countResults(results: Result[]): Record<string, string | number> {
  const count = (element: string): number => results.filter(({ verdict }) => ELEMENTS[verdict] === element).length;
  return {
    tests: results.length,
    failures: count("failure"),
    errors: count("error"),
    skipped: count("skipped"),
    time: figure(sum(results.map(({ seconds }) => seconds)), 3),
  };
}

function addTestCase(suite: XMLElement, trial: Trial, { scenario, seconds, result, finalAnswer }: Attempt): void {
  const testCase = suite.element("testcase", {
    classname: toXmlText(trial.model.name),
    name: toXmlText(`${scenario} (seed ${trial.seed})`),
    time: figure(seconds, 3),
  });
  const element = ELEMENTS[result.verdict];
  const message = toXmlText(result.reason);
  // The model's reply is kept out of <system-out>, where CI servers read "[[ATTACHMENT|path]]" as an order.
  const detail = finalAnswer ? `${message}\n\nFinal reply:\n${toXmlText(finalAnswer)}` : message;
  if (element === "skipped") testCase.element(element, { message });
  else if (element) testCase.element(element, { type: result.verdict, message }, detail);
}

function addTestSuite(root: XMLElement, { trial, ranked, results, attempts }: Loaded): void {
  const { cohort, row, id } = trial;
  const name = toXmlText(`${trial.model.name}, ${suiteText(cohort)}, seed ${trial.seed} (${id.slice(0, 8)})`);
  const suite = root.element("testsuite", { name, ...countResults(results) });
  const about = { surface: cohort.surface, server: cohort.kind, ranked, cohort: cohort.key, row, trial: id };
  const properties = suite.element("properties");
  for (const [key, value] of Object.entries({ attemptsVersion: ATTEMPTS_VERSION, ...about }))
    properties.element("property", { name: key, value: toXmlText(String(value)) });
  for (const attempt of attempts) addTestCase(suite, trial, attempt);
}

/** A test suite for each trial, and a test case for each attempt. */
export async function* junit(trials: AsyncIterable<Loaded>, chosen: Chosen[]): AsyncGenerator<string> {
  const root = xmlbuilder.create("testsuites", { encoding: "UTF-8" });
  root.attribute({ name: "Comfy Arena", ...countResults(chosen.flatMap(({ results }) => results)) });
  for await (const loaded of trials) addTestSuite(root, loaded);
  yield `${root.end({ pretty: true })}\n`;
}
