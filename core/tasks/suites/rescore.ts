import { labelInKey } from "../../record/earlier-releases.ts";
import { RecordError } from "../../record/errors.ts";
import { canonical } from "../../record/json.ts";
import {
  type Attempt,
  MAX_GRAPH_NODES,
  MAX_JOBS,
  RECORD_VERSION,
  type RecordHead,
  type RunRecord,
} from "../../record/schema.ts";
import { CHECKS_VERSION, scoreAttempt } from "../score.ts";
import { drawTask, isPictureSuite, labelOf, type Suite, scenarioOf } from "../suite.ts";
import { findSuite, suiteLabels } from "./catalog.ts";
import { checkEarlyStop } from "./early-stop.ts";
import { manifestSuite } from "./manifest.ts";

type SuiteFields = Pick<RecordHead, "suite" | "suiteVersion" | "manifest">;

/** How a new record names its format and its suite. */
export function suiteFields({ name, version, manifest }: Suite): SuiteFields & Pick<RecordHead, "recordVersion"> {
  return { recordVersion: RECORD_VERSION, suite: name, suiteVersion: version, ...(manifest && { manifest }) };
}

/** What stands for a suite in the key of a cohort or a plan. */
export function suiteKey(suite: Suite): unknown {
  return suite.manifest ? [labelOf(suite), suite.manifest] : labelInKey(labelOf(suite));
}

export function suiteLabelOf({ suite, suiteVersion }: SuiteFields): string {
  return labelOf({ name: suite, version: suiteVersion });
}

export function suiteOf(head: SuiteFields): Suite {
  const { suite: name, suiteVersion, manifest } = head;
  const suite = manifest ? manifestSuite(name, manifest) : findSuite(name, suiteVersion);
  if (!suite) {
    throw new RecordError(
      "unsupported_version",
      `the record uses the suite ${suiteLabelOf(head)}; this release of Comfy Arena knows ${suiteLabels().join(", ")}`,
    );
  }
  if (suite.version !== suiteVersion)
    throw new RecordError("malformed", `the record's manifest is not that of ${suiteLabelOf(head)}`);
  return suite;
}

/** Why no hub takes a suite's records, if none does. */
export function whyBarred({ suite, suiteVersion }: SuiteFields): string | undefined {
  const { retired, isTraining } = findSuite(suite, suiteVersion) ?? {};
  return isTraining ? "a trial of the training split is never uploaded. Play the test split for that." : retired;
}

function isWalkable({ evidence: { jobs } }: Attempt): boolean {
  return jobs.length <= MAX_JOBS && jobs.every(({ graph }) => Object.keys(graph).length <= MAX_GRAPH_NODES);
}

/**
 * The record with this release's verdicts, on tasks drawn again from its seed: of a folder's, the values alone. It never
 * passes on a record's own claims, so it throws for a retired suite.
 */
export function rescore(record: RunRecord): RunRecord {
  const suite = suiteOf(record);
  if (suite.retired) throw new RecordError("unsupported_version", suite.retired);
  if (!isPictureSuite(suite) && !record.attempts.every(isWalkable)) {
    const problem = `an attempt has at most ${MAX_JOBS} jobs, and a graph at most ${MAX_GRAPH_NODES} nodes`;
    throw new RecordError("malformed", problem);
  }
  // Another release's verdicts may have been replaced already. Whatever lies beyond a stop counts for nothing anyway.
  if (record.checksVersion === CHECKS_VERSION) checkEarlyStop(suite, record);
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

/** For the records in one's own folder: as `rescore`, but a retired suite's verdicts stand as they were recorded. */
export function rescoreUnlessRetired(record: RunRecord): RunRecord {
  return suiteOf(record).retired ? record : rescore(record);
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
