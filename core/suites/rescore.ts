import { RecordError } from "../record/errors.ts";
import { canonical } from "../record/json.ts";
import type { Attempt, RecordHead, RunRecord } from "../record/schema.ts";
import { CHECKS_VERSION, scoreAttempt } from "../scenarios/score.ts";
import { drawTask, labelOf, type Suite, scenarioOf } from "../scenarios/suite.ts";
import { FIRST_SUITE, findSuite, suiteLabels } from "./catalog.ts";

type SuiteFields = Pick<RecordHead, "recordVersion" | "suite" | "suiteVersion">;

/** How a record names its suite. The first suite's records keep the first format, which every hub takes. */
export function suiteFields(suite: Suite): SuiteFields {
  if (suite === FIRST_SUITE) return { recordVersion: 1, suiteVersion: suite.version };
  return { recordVersion: 2, suite: suite.name, suiteVersion: suite.version };
}

/** What stands for a suite in the key of a cohort or a plan. The first suite's keys were made of its version alone. */
export function suiteKey(suite: Suite): string | number {
  return suite === FIRST_SUITE ? suite.version : labelOf(suite);
}

export function suiteLabelOf({ suite = FIRST_SUITE.name, suiteVersion }: SuiteFields): string {
  return labelOf({ name: suite, version: suiteVersion });
}

export function suiteOf(head: SuiteFields): Suite {
  const suite = findSuite(head.suite ?? FIRST_SUITE.name, head.suiteVersion);
  if (suite) return suite;
  throw new RecordError(
    "unsupported_version",
    `the record uses the suite ${suiteLabelOf(head)}; this release of Comfy Arena knows ${suiteLabels().join(", ")}`,
  );
}

/** The record with this release's verdicts, on tasks drawn again from its seed. */
export function rescore(record: RunRecord): RunRecord {
  const suite = suiteOf(record);
  const scoreAgain = (attempt: Attempt): Attempt => {
    const scenario = scenarioOf(suite, attempt.scenario);
    if (!scenario) throw new RecordError("malformed", `${labelOf(suite)} has no scenario ${attempt.scenario}`);
    const { prompt, params } = drawTask(suite, scenario, record.seed, record.server.checkpoint);
    if (canonical({ prompt, params }) !== canonical(attempt.task)) {
      throw new RecordError("bad_score", `${attempt.scenario}: the task is not the one that seed ${record.seed} draws`);
    }
    return { ...attempt, result: scoreAttempt(scenario, attempt, record.surface.profile) };
  };
  return { ...record, attempts: record.attempts.map(scoreAgain) };
}

/** As `rescore`, but refuses a record whose claims disagree with the very checks that it says it used. */
export function verifyScores(record: RunRecord): RunRecord {
  const scored = rescore(record);
  if (record.checksVersion !== CHECKS_VERSION) return scored;
  scored.attempts.forEach(({ scenario, result }, index) => {
    const claimed = record.attempts[index]?.result;
    if (claimed?.verdict !== result.verdict || claimed.score !== result.score) {
      throw new RecordError(
        "bad_score",
        `${scenario}: the record claims ${claimed?.verdict} (${claimed?.score}), but its evidence gives ` +
          `${result.verdict} (${result.score}): ${result.reason}`,
      );
    }
  });
  return scored;
}
