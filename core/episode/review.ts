import { txt2img } from "../comfy/workflows.ts";
import { messageOf } from "../record/errors.ts";
import type { Evidence } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { Outage } from "../system/errors.ts";
import type { Workflow } from "../tasks/moves.ts";
import type { Wanted } from "../tasks/picture-checks/match.ts";
import type { EpisodeContext } from "./context.ts";
import { memoryStore } from "./picture-store.ts";
import { takeFreeValues } from "./references/free-references.ts";
import { settleTolerances } from "./references/noise.ts";
import { explainJob } from "./references/references.ts";
import { ReferenceRenderer } from "./references/renderer.ts";
import type { Workplace } from "./workplace.ts";

const FULL_MARKS = 2;
const MAX_FAILURE = 300;
/** The most that the ladder asks for. */
const LADDER_SIDE = 1024;
const PLAIN_PICTURE: Workflow = {
  1: { class_type: "EmptyImage", inputs: { width: 64, height: 64, batch_size: 1, color: 0 } },
  2: { class_type: "SaveImage", inputs: { images: ["1", 0], filename_prefix: "plain" } },
};

/** Runs a graph that is known to be good, and as demanding as the task lets a failed one be. */
async function runGoodGraph(
  context: EpisodeContext,
  { prepared, trial }: Workplace,
  turn: number,
  side: number,
): Promise<void> {
  const { services, checkpoint, signal } = context;
  const reference = prepared?.references[turn] ?? prepared?.references[0];
  if (reference) return reference.runAgain();
  const width = Math.min(LADDER_SIDE, 64 * Math.ceil(side / 64) || LADDER_SIDE);
  const plain = prepared ? PLAIN_PICTURE : txt2img({ checkpoint, prompt: "a boat", width, height: width, steps: 1 });
  const renderer = prepared?.bench.renderer ?? new ReferenceRenderer(services, memoryStore(), trial, signal);
  await renderer.render(prepared?.spec.standIn ?? plain, "a known good graph", { uncached: true });
}

/**
 * Neither the type nor the words of an error tell a card's fault from a model's wrong shapes, so it is tried. A failure
 * that repeats while a good graph runs is the model's. Any other throws an Outage.
 */
async function requireOwnFailures(context: EpisodeContext, workplace: Workplace): Promise<void> {
  for (const { job, side, failure, failsAgain } of workplace.witness.failedJobs()) {
    const blame = (cause: string): Outage =>
      new Outage(`ComfyUI's machine could not run the job (${cut(failure, MAX_FAILURE)}): ${cause}`);
    await runGoodGraph(context, workplace, job.turn ?? 0, side).catch((error) => {
      throw error instanceof Outage ? blame(messageOf(error)) : error;
    });
    if (!(await failsAgain(context.signal))) throw blame("the same job ran when it was tried again");
  }
}

/**
 * Before an attempt loses a point, asks the server whether that is the server's doing, and throws an Outage if it may
 * be. Gives the evidence with the tolerances that it is judged by.
 */
export async function reviewEvidence(
  context: EpisodeContext,
  workplace: Workplace,
  seen: Evidence,
  score: (evidence: Evidence) => number,
  replies: string[] = [],
): Promise<Evidence> {
  const { pictures } = seen;
  let evidence = seen;
  if (workplace.prepared && pictures) {
    const { prepared, evidence: measured } = await takeFreeValues(workplace.prepared, seen, replies);
    const judgedBy = (wanted: Wanted): Evidence => ({ ...measured, pictures: { ...pictures, ...wanted } });
    const wanted = await settleTolerances(prepared, (tried) => score(judgedBy(tried)));
    const jobs = measured.jobs.map((job) => (job.parting ? job : explainJob(job, prepared, wanted)));
    evidence = { ...judgedBy(wanted), jobs };
  }
  if (score(evidence) < FULL_MARKS) await requireOwnFailures(context, workplace);
  return evidence;
}
