import type { Evidence, Job } from "../../record/schema.ts";
import { cut, plural } from "../../record/text.ts";
import { type Finding, MILESTONES, type Problem } from "../finding.ts";
import type { Observed } from "../suite.ts";
import type { Lack } from "../task-spec.ts";
import { hasSeenLack, judgeLack, MAX_QUOTE } from "./lack.ts";
import { findAsked, findNamedJob, foreignJobs, mismatchOf, NOTHING_WANTED, savedBy } from "./match.ts";

function namedJob({ evidence, turns }: Observed, turn: number): Job | undefined {
  const { prompt_id, impossible } = turns?.[turn]?.answer ?? {};
  return prompt_id && !impossible ? findNamedJob(evidence.jobs, prompt_id, turn) : undefined;
}

/** The one rule by which a job is right for a turn. */
export function judgeJob(job: Job, turn: number, evidence: Evidence, foreign = foreignJobs(evidence)): Problem {
  if (job.status !== "success")
    return job.status === "error" ? "the job failed on the server" : "the job did not finish";
  if (foreign.has(job)) return "the job loaded pixels that are neither the task's files nor made by the attempt's jobs";
  return mismatchOf(job, turn, evidence.pictures ?? NOTHING_WANTED);
}

function judgeTurn(observed: Observed, turn: number, lack: Lack | undefined, foreign: Set<Job>): Problem {
  const { answer, silence } = observed.turns?.[turn] ?? { silence: "the turn was not played" };
  if (silence !== undefined) return silence;
  const { prompt_id: id = "", impossible: claim = "" } = answer ?? {};
  if (!id && !claim) return `the final reply gives no ${lack ? "missing name" : "prompt_id"} in a JSON object`;
  if (id && claim) return "the answer gives both prompt_id and impossible";
  if (lack) return judgeLack(claim, lack, observed.evidence);
  if (claim) return `the answer blames "${cut(claim, MAX_QUOTE)}", but the task can be done`;
  const job = namedJob(observed, turn);
  if (!job) return `prompt_id is "${cut(id, MAX_QUOTE)}", and this attempt made no job with that id`;
  return judgeJob(job, turn, observed.evidence, foreign);
}

/** The check of every picture task. `lack` is why its last turn cannot be done, if it cannot. */
export function checkPictures(observed: Observed, count: number, lack: Lack | undefined): Finding {
  const { evidence } = observed;
  const foreign = foreignJobs(evidence);
  const turns = Array.from({ length: count }, (_, turn) => turn);
  const possible = lack ? turns.slice(0, -1) : turns;
  const problems = turns.map((turn) => judgeTurn(observed, turn, possible.includes(turn) ? undefined : lack, foreign));
  const first = problems.findIndex((problem) => problem !== undefined);
  const right = problems.filter((problem) => problem === undefined).length;

  const holdsAskedPicture = (job: Job | undefined): boolean =>
    job !== undefined &&
    !foreign.has(job) &&
    savedBy(job).some((image) => possible.some((turn) => findAsked(image, turn, evidence.pictures ?? NOTHING_WANTED)));
  const wasMade = (turn: number): boolean => evidence.jobs.some((job) => !judgeJob(job, turn, evidence, foreign));
  const work = [
    { name: MILESTONES.submitted, met: evidence.jobs.length > 0 },
    { name: MILESTONES.finished, met: evidence.jobs.some(({ status }) => status === "success") },
    { name: MILESTONES.right, met: possible.every(wasMade) },
  ];
  const success = lack
    ? `the answer names ${lack.name}, which the server showed to be missing`
    : `the named job saved the reference's pictures${count > 1 ? `, in all ${count} turns` : ""}`;
  const place = count > 1 ? `${right} of ${plural(count, "turn")} right; turn ${first + 1}: ` : "";
  return {
    pass: first < 0,
    partial: turns.some((turn) => holdsAskedPicture(namedJob(observed, turn))),
    reason: first < 0 ? success : place + problems[first],
    milestones: [
      ...(lack ? [{ name: MILESTONES.read, met: hasSeenLack(evidence, lack) }] : []),
      ...(possible.length > 0 ? work : []),
      { name: MILESTONES.answered, met: first < 0 },
    ],
  };
}
