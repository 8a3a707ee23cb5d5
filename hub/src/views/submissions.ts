import { countsOf } from "../../../core/ranking/tally.ts";
import { type Trial, trialOf } from "../../../core/ranking/trial.ts";
import { isOffered } from "../../../core/record/profile.ts";
import type { Attempt, RunRecord, ScenarioId, Verdict } from "../../../core/record/schema.ts";
import { openImported, openRecord } from "../documents.ts";
import type { Hub } from "../hub.ts";
import { notFound } from "../problem.ts";
import { type FlatTally, unflatten } from "../store/flat-tally.ts";
import { bodiesOf, findJudged, findSubmission, type Stored } from "../store/read.ts";

export interface SubmissionView {
  stored: Stored;
  trial: Trial;
  /** An imported result has none. The rest of a record is left out: parsed, it can take many times its size. */
  attempts?: Pick<Attempt, "scenario" | "transcript">[];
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
  const attempts = sent.attempts.map((attempt, index) => ({ ...attempt, result: results[index] as Verdict }));
  const trial = await trialOf({ ...sent, attempts });
  return { stored, trial, attempts: attempts.map(({ scenario, transcript }) => ({ scenario, transcript })) };
}

/** A submission with the verdicts that the hub stored for it. Reading one never scores it. */
export function submissionFor(hub: Hub, id: string): SubmissionView | Promise<SubmissionView> {
  return hub.memory.recall(`submission ${id}`, () => openSubmission(hub, id), "records");
}
