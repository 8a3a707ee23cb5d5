import { RecordError } from "../../record/errors.ts";
import { canonical } from "../../record/json.ts";
import {
  AGENT_RECORD,
  type Attempt,
  isWalkable,
  PICTURE_RECORD,
  type RecordHead,
  type RunRecord,
  UNWALKABLE,
} from "../../record/schema.ts";
import { CHECKS_VERSION, scoreAttempt } from "../score.ts";
import { drawTask, isPictureSuite, labelOf, type Suite, scenarioOf } from "../suite.ts";
import { FIRST_SUITE, findSuite, suiteLabels } from "./catalog.ts";
import { manifestSuite } from "./manifest.ts";

type SuiteFields = Pick<RecordHead, "recordVersion" | "suite" | "suiteVersion" | "manifest">;

/** How a record names its suite. The first suite's records keep the first format, which every hub takes. */
export function suiteFields(suite: Suite, isAgent = false): SuiteFields {
  if (suite === FIRST_SUITE && !isAgent) return { recordVersion: 1, suiteVersion: suite.version };
  const ofSuite = isPictureSuite(suite) ? PICTURE_RECORD : 2;
  const recordVersion = isAgent ? AGENT_RECORD : ofSuite;
  const { name, version, manifest } = suite;
  return { recordVersion, suite: name, suiteVersion: version, ...(manifest && { manifest }) };
}

/** What stands for a suite in the key of a cohort or a plan. The first suite's keys were made of its version alone. */
export function suiteKey(suite: Suite): unknown {
  if (suite.manifest) return [labelOf(suite), suite.manifest];
  return suite === FIRST_SUITE ? suite.version : labelOf(suite);
}

export function suiteLabelOf({ suite = FIRST_SUITE.name, suiteVersion }: SuiteFields): string {
  return labelOf({ name: suite, version: suiteVersion });
}

export function suiteOf(head: SuiteFields): Suite {
  const { recordVersion, suite: name = FIRST_SUITE.name, suiteVersion, manifest } = head;
  const suite = manifest ? manifestSuite(name, manifest) : findSuite(name, suiteVersion);
  if (suite) {
    const isItsFormat = recordVersion === AGENT_RECORD || isPictureSuite(suite) === (recordVersion === PICTURE_RECORD);
    if (suite.version === suiteVersion && isItsFormat) return suite;
    throw new RecordError("malformed", `the record's format or manifest is not that of ${suiteLabelOf(head)}`);
  }
  throw new RecordError(
    "unsupported_version",
    `the record uses the suite ${suiteLabelOf(head)}; this release of Comfy Arena knows ${suiteLabels().join(", ")}`,
  );
}

/** The record with this release's verdicts, on tasks drawn again from its seed: of a folder's, the values alone. */
export function rescore(record: RunRecord): RunRecord {
  const suite = suiteOf(record);
  if (!isPictureSuite(suite) && !record.attempts.every(isWalkable)) throw new RecordError("malformed", UNWALKABLE);
  const scoreAgain = (attempt: Attempt): Attempt => {
    const scenario = scenarioOf(suite, attempt.scenario);
    if (!scenario) throw new RecordError("malformed", `${labelOf(suite)} has no scenario ${attempt.scenario}`);
    const { prompt, followUps, params } = drawTask(suite, scenario, record.seed, record.server.checkpoint);
    const drawn = suite.manifest ? { ...attempt.task, params } : { prompt, followUps, params };
    if (canonical(drawn) !== canonical(attempt.task)) {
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
