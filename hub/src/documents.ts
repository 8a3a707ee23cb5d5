import { type Original, parseOriginal, trialsOfEntry } from "../../core/ranking/original.ts";
import { countsOf } from "../../core/ranking/tally.ts";
import { trialOf } from "../../core/ranking/trial.ts";
import { marksOf } from "../../core/ranking/verify.ts";
import { openEnvelope, readEnvelope } from "../../core/record/envelope.ts";
import { parseDocument } from "../../core/record/json.ts";
import { isOffered } from "../../core/record/profile.ts";
import type { RunRecord, ScenarioId, Verdict } from "../../core/record/schema.ts";
import { rescore, suiteOf } from "../../core/tasks/suites/rescore.ts";
import { type Bytes, gunzip } from "./bytes.ts";
import type { Db } from "./store/db.ts";
import { type FlatTally, unflatten } from "./store/flat-tally.ts";
import { findVerdicts, type Submission } from "./store/read.ts";
import type { Scored } from "./store/write.ts";

// A stored document is a signed record, or one entry of an imported file. The verdicts in a record are its sender's
// claims, so none leaves this file as the hub's.

export async function scoreImports(file: Original): Promise<Scored[]> {
  const trials = await Promise.all(file.leaderboard.map((entry) => trialsOfEntry(file, entry)));
  return trials.flat().map((trial) => ({ id: trial.id, trial, marks: [] }));
}

export async function openImport(id: string, body: Bytes): Promise<Scored> {
  const file = parseOriginal(parseDocument(await gunzip(body), "the import"));
  const found = (await scoreImports(file)).find((scored) => scored.id === id);
  if (!found) throw new Error(`the document of submission ${id} does not hold it`);
  return found;
}

/** The first release kept its verdicts only as a tally. The record's reason is taken where it claims the same verdict. */
function readVerdictsFromTally({ attempts, surface }: RunRecord, flat: FlatTally): Verdict[] {
  const tally = unflatten(flat);
  const readVerdict = (scenario: ScenarioId): Pick<Verdict, "verdict" | "score"> => {
    const counts = countsOf(tally, scenario);
    if (counts.passes > 0) return { verdict: "PASS", score: 2 };
    if (counts.partials > 0) return { verdict: "PARTIAL", score: 1 };
    if (counts.attempts > 0) return { verdict: "FAIL", score: 0 };
    return { verdict: isOffered(surface.profile, scenario) ? "ERROR" : "NOT_OFFERED", score: null };
  };
  return attempts.map(({ scenario, result: claimed }) => {
    const { verdict, score } = readVerdict(scenario);
    return { verdict, score, reason: verdict === claimed.verdict ? claimed.reason : "the hub stored no reason" };
  });
}

/** A stored record, with the verdicts that the hub stored for it. The limits on new uploads do not bind it. */
export async function openRecord(db: Db, id: string, body: Bytes): Promise<RunRecord> {
  const sent = await openEnvelope(await readEnvelope(await gunzip(body), { isStored: true }));
  const stored = await findVerdicts(db, id);
  const results = stored?.results ?? readVerdictsFromTally(sent, stored?.tally ?? {});
  const attempts = sent.attempts.map((attempt, index) => {
    const { verdict, score, reason, milestones, share } = results[index] as Verdict;
    return { ...attempt, result: { verdict, score, reason, milestones, share } };
  });
  return { ...sent, attempts };
}

/** The version of the checks that gave a submission's verdicts, or 0 if the first release did. */
export function getChecksVersion({ brief, checksVersion }: Submission): number {
  return brief.keptChecksVersion ?? checksVersion;
}

/** Scores a stored document with today's checks. A retired suite has none, so its stored verdicts are kept. */
export async function rescoreDocument(db: Db, submission: Submission, body: Bytes | undefined): Promise<Scored> {
  const { id, trust } = submission;
  if (!body) throw new Error(`submission ${id} has no document`);
  if (trust === "imported") return openImport(id, body);
  const record = await openRecord(db, id, body);
  const marks = marksOf(record);
  if (!suiteOf(record).retired) return { id, marks, trial: await trialOf(rescore(record)) };
  return { id, marks, trial: await trialOf(record), keptChecksVersion: getChecksVersion(submission) };
}
