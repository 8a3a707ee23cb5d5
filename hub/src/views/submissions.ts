import { countsOf } from "../../../core/ranking/tally.ts";
import { type Trial, trialOf } from "../../../core/ranking/trial.ts";
import { isOffered } from "../../../core/record/profile.ts";
import type { RunRecord, ScenarioId, Verdict } from "../../../core/record/schema.ts";
import { openImported, openRecord } from "../documents.ts";
import type { Hub } from "../hub.ts";
import type { AttemptView, TrialView } from "../pages/site.ts";
import { notFound } from "../problem.ts";
import { type FlatTally, unflatten } from "../store/flat-tally.ts";
import { bodiesOf, findJudged, findSubmission, type Stored } from "../store/read.ts";
import { standingOf } from "./trials.ts";

export interface SubmissionView {
  stored: Stored;
  /** The rest of a record is left out: parsed, it can take many times its size. */
  trial: Trial;
}

export async function loadSubmission(hub: Hub, id: string): Promise<{ stored: Stored; body: Uint8Array<ArrayBuffer> }> {
  const db = hub.db();
  const stored = await findSubmission(db, id);
  const body = stored && !stored.hidden && !stored.ownerHidden ? (await bodiesOf(db, [id])).get(id) : undefined;
  if (!stored || !body) throw notFound("submission");
  return { stored, body };
}

/** The first release kept its verdicts only as a tally. The record's reason is shown where its claim is that verdict. */
function verdictsInTally({ attempts, surface }: RunRecord, flat: FlatTally): Verdict[] {
  const tally = unflatten(flat);
  const verdictOn = (scenario: ScenarioId): Omit<Verdict, "reason"> => {
    const counts = countsOf(tally, scenario);
    if (counts.passes > 0) return { verdict: "PASS", score: 2 };
    if (counts.partials > 0) return { verdict: "PARTIAL", score: 1 };
    if (counts.attempts > 0) return { verdict: "FAIL", score: 0 };
    return { verdict: isOffered(surface.profile, scenario) ? "ERROR" : "NOT_OFFERED", score: null };
  };
  return attempts.map(({ scenario, result: claimed }) => {
    const own = verdictOn(scenario);
    return own.verdict === claimed.verdict
      ? { ...claimed, ...own }
      : { ...own, reason: "a rebuild will give the reason" };
  });
}

async function openSubmission(hub: Hub, id: string): Promise<SubmissionView> {
  const { stored, body } = await loadSubmission(hub, id);
  if (stored.trust === "imported") return { stored, trial: (await openImported(id, body)).trial };
  const [sent, judged] = await Promise.all([openRecord(body), findJudged(hub.db(), id)]);
  const results = judged?.results ?? verdictsInTally(sent, judged?.tally ?? {});
  const attempts = sent.attempts.map((attempt, index) => {
    const { verdict, score, reason, milestones } = results[index] as Verdict;
    return { ...attempt, result: { verdict, score, reason, ...(milestones && { milestones }) } };
  });
  return { stored, trial: await trialOf({ ...sent, attempts }) };
}

/** A submission with the verdicts that the hub stored for it. Reading one never scores it. */
export function submissionFor(hub: Hub, id: string): SubmissionView | Promise<SubmissionView> {
  return hub.memory.recall(`submission ${id}`, () => openSubmission(hub, id), "records");
}

export async function trialFor(hub: Hub, id: string): Promise<TrialView> {
  const { stored, trial } = await submissionFor(hub, id);
  const { owner: key, ownerName: name, trust, source, checksVersion } = stored;
  return {
    ...{ id, trial, standing: standingOf(stored), when: stored.receivedAt, isRanked: stored.complete },
    upload: { sender: { key, name, trust }, source, checksVersion },
  };
}

/** One attempt of a record. Its verdict there is the sender's claim, so pages take the trial's. */
export async function attemptFor(
  hub: Hub,
  { id, upload }: TrialView,
  scenario: ScenarioId,
): Promise<AttemptView | undefined> {
  if (upload?.sender.trust === "imported") return undefined;
  const load = async (): Promise<AttemptView | undefined> => {
    const { attempts } = await openRecord((await loadSubmission(hub, id)).body);
    const attempt = attempts.find((item) => item.scenario === scenario);
    return attempt && { attempt };
  };
  return hub.memory.recall(`attempt ${id} ${scenario}`, load, "records");
}
