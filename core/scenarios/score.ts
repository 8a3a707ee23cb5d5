import { RecordError } from "../record/errors.ts";
import type { Unscored } from "../record/fit.ts";
import { canonical } from "../record/json.ts";
import { callsOf, isOffered, matches } from "../record/profile.ts";
import type { ModelCause, Profile, RunRecord, Verdict } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { plainAnswer } from "./answer.ts";
import { CHECKS_VERSION, drawTask, SCENARIOS, SUITE_VERSIONS } from "./suite.ts";

const CAUSES: Record<ModelCause, string> = {
  round_limit: "the model reached the round limit",
  time_limit: "the model ran out of time",
  context_overflow: "the conversation overflowed the model's context",
  output_limit: "the model reached the output limit",
  unparsable_call: "the model wrote a tool call that cannot be parsed",
  call_as_text: "the model wrote a tool call as text",
  empty_reply: "the model's reply was empty",
  looping: "the model repeated one token until the server stopped it",
};

/** A family tool said that it succeeded, and the witness agrees. */
function familySucceeded({ scenario, transcript, evidence }: Unscored, profile: Profile): boolean {
  return callsOf(transcript).some((call, index) => {
    const refused =
      evidence.refusals.some((item) => item.call === index) && !evidence.jobs.some((job) => job.call === index);
    return call.ok && matches(profile.families[scenario] ?? [], call) && evidence.served.includes(index) && !refused;
  });
}

export function scoreAttempt(attempt: Unscored, profile: Profile): Verdict {
  const { ending } = attempt;
  if (!isOffered(profile, attempt.scenario)) {
    return { verdict: "NOT_OFFERED", score: null, reason: "this tool surface has no tools for the scenario" };
  }
  if (ending.cause === "outage" || ending.cause === "not_offered") {
    return { verdict: "ERROR", score: null, reason: ending.detail };
  }
  let reason: string;
  if (ending.cause === "answered") {
    const finding = SCENARIOS[attempt.scenario].check(attempt.task.params, {
      answer: plainAnswer(attempt.finalAnswer),
      evidence: attempt.evidence,
      calls: callsOf(attempt.transcript),
      moves: profile.moves,
    });
    reason = cut(finding.reason, 500);
    if (finding.pass) return { verdict: "PASS", score: 2, reason };
  } else {
    reason = cut(`${CAUSES[ending.cause]} (${ending.detail})`, 500);
  }
  return familySucceeded(attempt, profile)
    ? { verdict: "PARTIAL", score: 1, reason }
    : { verdict: "FAIL", score: 0, reason };
}

/** The record with this release's verdicts, on tasks drawn again from its seed. */
export function rescore(record: RunRecord): RunRecord {
  if (!SUITE_VERSIONS.includes(record.suiteVersion)) {
    throw new RecordError(
      "unsupported_version",
      `the record uses suite version ${record.suiteVersion}; this release of Comfy Arena knows ${SUITE_VERSIONS.join(", ")}`,
    );
  }
  const attempts = record.attempts.map((attempt) => {
    const { prompt, params } = drawTask(attempt.scenario, record.seed, record.server.checkpoint);
    if (canonical({ prompt, params }) !== canonical(attempt.task)) {
      throw new RecordError("bad_score", `${attempt.scenario}: the task is not the one that seed ${record.seed} draws`);
    }
    return { ...attempt, result: scoreAttempt(attempt, record.surface.profile) };
  });
  return { ...record, attempts };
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
