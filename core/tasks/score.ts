import type { Unscored } from "../record/fit.ts";
import { callsOf, familyOf, isOffered, matches } from "../record/profile.ts";
import type { Ending, Milestone, ModelCause, Profile, Verdict } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { hasContacted, NO_CONTACT, wasServed } from "./agents.ts";
import { listFields, readAnswer } from "./answer.ts";
import { type Finding, MILESTONES } from "./finding.ts";
import { remembered } from "./graph/memory.ts";
import { withoutReasoning } from "./reasoning.ts";
import type { Observed, Scenario } from "./suite.ts";

/** Names the checks of every suite. Raise it with any change that can alter a verdict. */
export const CHECKS_VERSION = 5;

const MAX_REASON = 500;

const CAUSES: Record<ModelCause, string> = {
  round_limit: "the model reached the round limit",
  time_limit: "the model ran out of time",
  context_overflow: "the conversation overflowed the model's context",
  output_limit: "the model reached the output limit",
  unparsable_call: "the model wrote a tool call that cannot be parsed",
  call_as_text: "the model wrote a tool call as text",
  empty_reply: "the model's reply was empty",
  looping: "the model repeated one token until the server stopped it",
  agent_failed: "the agent's command failed",
};

/** A family tool said that it succeeded, and the witness agrees. */
function familySucceeded({ scenario, transcript, evidence }: Unscored, profile: Profile): boolean {
  const family = familyOf(profile, scenario);
  const served = new Set(evidence.served);
  const withRefusal = new Set(evidence.refusals.map(({ call }) => call));
  const withJob = new Set(evidence.jobs.map(({ call }) => call));
  return callsOf(transcript).some((call, index) => {
    const refused = withRefusal.has(index) && !withJob.has(index);
    return call.ok && served.has(index) && !refused && matches(family, call);
  });
}

function faultText(cause: ModelCause, detail: string): string {
  return `${CAUSES[cause]} (${detail})`;
}

/**
 * The fault that a verdict's reason starts with, if one does. An attempt's own ending may be another: an earlier turn
 * can have gone wrong first, and an agent's answer stands whatever became of its command.
 */
export function faultIn(reason: string): ModelCause | undefined {
  const first = reason.replace(/^\d+ of \d+ turns right; turn \d+: /, "");
  const starts = (text: string): boolean =>
    [text, text.replace("the model", "the agent")].some((words) => first.startsWith(`${words} (`));
  return (Object.keys(CAUSES) as ModelCause[]).find((cause) => starts(CAUSES[cause]));
}

/** The checks' reasons speak of a model. */
function agentsReason({ pass, reason }: Finding, { transcript, ending: { cause, detail } }: Unscored): string {
  if (!pass && !hasContacted(transcript)) return NO_CONTACT;
  const flag = Object.hasOwn(CAUSES, cause) ? faultText(cause as ModelCause, detail) : "";
  const whole = reason.includes(flag) ? reason : `${reason}; also, ${flag}`;
  return whole.replace(/\bthe model(?='s reply| (answered|never|ran|reached))/g, "the agent");
}

function holdsAnswer(reply: string, scenario: Scenario): boolean {
  const fields = listFields(scenario);
  return fields.length > 0
    ? readAnswer(reply, scenario).missing.length < fields.length
    : withoutReasoning(reply) !== "";
}

/** Why a turn has no answer to judge, if it has none. */
function silenceOf(
  { cause, detail }: Ending,
  reply: string,
  scenario: Scenario,
  { agent }: Profile,
): string | undefined {
  if (cause === "outage" || cause === "not_offered") return detail;
  // A program may give its answer and then crash, or never exit. That is flagged, and the answer stands.
  if (agent && holdsAnswer(reply, scenario)) return undefined;
  if (cause !== "answered") return faultText(cause, detail);
  return withoutReasoning(reply) ? undefined : `${CAUSES.empty_reply} (it held nothing but reasoning)`;
}

function observe(scenario: Scenario, attempt: Unscored, profile: Profile): Omit<Observed, "answer" | "reply"> {
  const turns = (attempt.turns ?? []).map(({ ending, reply }) => {
    const silence = silenceOf(ending, reply, scenario, profile);
    return { answer: readAnswer(silence ? "" : reply, scenario).answer, silence };
  });
  const { evidence, transcript } = attempt;
  const { moves, agent: isAgent } = profile;
  return { turns, evidence, calls: callsOf(transcript), family: familyOf(profile, scenario.id), moves, isAgent };
}

/** The check's finding. Where the answer was all that could still go wrong, a field that it lacks is the reason. */
function check(scenario: Scenario, attempt: Unscored, profile: Profile): Finding {
  const observed = observe(scenario, attempt, profile);
  if (scenario.turns) return scenario.check(attempt.task.params, { ...observed, answer: {}, reply: "" });
  const silence = silenceOf(attempt.ending, attempt.finalAnswer, scenario, profile);
  const reply = silence ? "" : attempt.finalAnswer;
  const { answer, missing } = readAnswer(reply, scenario);
  const jobs = attempt.evidence.jobs.map((job) => ({ ...job, graph: remembered(job.graph) }));
  const evidence = { ...attempt.evidence, jobs };
  const finding = scenario.check(attempt.task.params, { ...observed, evidence, answer, reply });
  if (silence) return { ...finding, pass: false, reason: silence };
  const isWorkDone = (finding.milestones ?? []).every(({ name, met }) => met || name === MILESTONES.answered);
  if (missing.length === 0 || !isWorkDone) return finding;
  return { ...finding, pass: false, reason: `the final reply gives no ${missing.join(" and no ")} in a JSON object` };
}

/** A check only says what the server was never asked. If that is because no call was carried out, this says why. */
function explainRefusedCalls({ transcript }: Unscored, profile: Profile): string {
  const calls = callsOf(transcript).filter(({ tool }) => tool !== null);
  const last = calls.at(-1);
  if (!last?.text || calls.some((call) => call.ok || matches(profile.allow, call))) return "";
  const isATool = profile.allow.some((pattern) => pattern.split(":")[0] === last.tool);
  if (!isATool) return `; it called ${last.tool}, which is not among its tools`;
  return `; it called ${last.tool} ${last.action ? `with the action ${last.action}, which is not offered` : "without an action"}`;
}

function calledATool({ transcript }: Unscored, profile: Profile): Milestone {
  const isCalled = callsOf(transcript).some((call) => matches(profile.allow, call));
  return { name: MILESTONES.called, met: isCalled || transcript.some(({ role }) => role === "request") };
}

export function scoreAttempt(scenario: Scenario, attempt: Unscored, profile: Profile): Verdict {
  const { cause, detail } = attempt.ending;
  if (!isOffered(profile, scenario.id)) {
    const reason = (cause === "not_offered" && detail) || "this tool surface has no tools for the scenario";
    return { verdict: "NOT_OFFERED", score: null, reason };
  }
  if (cause === "outage" || cause === "not_offered") return { verdict: "ERROR", score: null, reason: detail };

  const finding = check(scenario, attempt, profile);
  const reason = profile.agent ? agentsReason(finding, attempt) : finding.reason;
  const about = {
    reason: cut(finding.pass ? reason : reason + explainRefusedCalls(attempt, profile), MAX_REASON),
    ...(finding.share !== undefined && { share: finding.share }),
    ...(finding.milestones && { milestones: [calledATool(attempt, profile), ...finding.milestones] }),
  };
  if (finding.pass) return { verdict: "PASS", score: 2, ...about };
  const hasBegun = profile.agent ? wasServed(scenario, attempt.evidence) : familySucceeded(attempt, profile);
  if (finding.partial ?? hasBegun) return { verdict: "PARTIAL", score: 1, ...about };
  return { verdict: "FAIL", score: 0, ...about };
}
