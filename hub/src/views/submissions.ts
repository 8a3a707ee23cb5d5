import { type Trial, trialOf } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { getChecksVersion, openImport, openRecord } from "../documents.ts";
import type { Hub } from "../hub.ts";
import { listScores } from "../pages/scores.ts";
import type { AttemptView, TrialView } from "../pages/site.ts";
import { loadDocument, type Submission } from "../store/read.ts";
import { toTrialLine } from "../store/trials.ts";

interface SubmissionView {
  stored: Submission;
  /** The rest of a record is left out: parsed, it can take many times its size. */
  trial: Trial;
}

/** A submission with the verdicts that the hub stored for it. Reading one never scores it. */
export function loadSubmission(hub: Hub, id: string): SubmissionView | Promise<SubmissionView> {
  const open = async (): Promise<SubmissionView> => {
    const { stored, body } = await loadDocument(hub.db(), id);
    if (stored.trust === "imported") return { stored, trial: (await openImport(id, body)).trial };
    return { stored, trial: await trialOf(await openRecord(hub.db(), id, body)) };
  };
  return hub.cache.getOrLoad(`submission ${id}`, open, "pages");
}

export async function loadTrial(hub: Hub, id: string): Promise<TrialView> {
  const { stored, trial } = await loadSubmission(hub, id);
  const line = toTrialLine(stored, listScores(trial));
  const upload = { source: stored.source, checksVersion: getChecksVersion(stored) };
  return { ...line, cohort: trial.cohort, trial, isRanked: stored.complete, peers: [], upload };
}

export async function loadAttempt(hub: Hub, trial: TrialView, scenario: ScenarioId): Promise<AttemptView | undefined> {
  if (trial.sender?.trust === "imported") return undefined;
  const { attempts } = await openRecord(hub.db(), trial.id, (await loadDocument(hub.db(), trial.id)).body);
  const attempt = attempts.find((item) => item.scenario === scenario);
  return attempt && { attempt };
}
