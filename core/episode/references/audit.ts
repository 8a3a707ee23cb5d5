import { randomUUID } from "node:crypto";
import type { Services } from "../../comfy/witness/witness.ts";
import { type Job, MAX_TOLERANCE, type Tolerance } from "../../record/schema.ts";
import { discardFolder, temporaryFolder } from "../../system/child.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { describeClipMismatch } from "../../tasks/picture-checks/clips.ts";
import { findAsked, leftOver, mismatchOf, type Wanted } from "../../tasks/picture-checks/match.ts";
import { capped, distanceText, isWithin, ROUNDING } from "../../tasks/picture-checks/tolerance.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import { scratchStore } from "../picture-store.ts";
import { makeOwnReferences } from "./free-references.ts";
import { kitAdvice } from "./kit-advice.ts";
import { type Prepared, prepare } from "./prepare.ts";
import { measureJob, type Reference, type Workbench, wantedBy } from "./reference.ts";
import { ReferenceRenderer, Undecidable } from "./renderer.ts";

/** How one of a task's other graphs fared against the reference. */
export interface Outcome {
  /** As in right/name.json or wrong-2/name.json. */
  name: string;
  /** Of the picture that decides it. Undefined where a size or a count does, or where it does not run. */
  gap?: Tolerance;
  /** That of its turn. */
  tolerance: Tolerance;
  /** Why it does not run, if it does not. */
  failure?: string;
  /** Why it does not match, if it runs and does not. */
  mismatch?: string;
}

export interface Audit {
  /** Why the task cannot be decided. Empty if it can. */
  problems: string[];
  /** How far each reference was from itself. */
  noise: Tolerance[];
  right: Outcome[];
  wrong: Outcome[];
}

/** The distance of the picture that decides a job. A wrong count, size or kind of clip has none. */
function decidingGap(job: Job, turn: number, wanted: Wanted): Tolerance | undefined {
  const gaps = job.images.flatMap((image) => {
    const nearest = image.nearest?.[turn];
    const asked = nearest && wanted.asked[turn]?.[nearest.asked];
    return asked && !describeClipMismatch(image, asked) ? [nearest] : [];
  });
  const repeats = leftOver(job, turn, wanted).extra.some((image) => findAsked(image, turn, wanted));
  const isMeasured = [job.images.length, gaps.length].every((count) => count === wanted.asked[turn]?.length);
  return isMeasured && !repeats ? gaps.sort((a, b) => b.mean - a.mean)[0] : undefined;
}

/** `isRight` says what the suite's author expects. */
async function tryGraph(
  task: Prepared,
  graph: Workflow,
  turn: number,
  isRight: boolean,
): Promise<Omit<Outcome, "name">> {
  const { bench } = task;
  try {
    const made = await bench.renderer.render(graph, "it", { uncached: true });
    const renderings = [...task.references.slice(0, turn).map(({ rendering }) => rendering), made];
    const jobs = await Promise.all(renderings.map((one) => measureJob(bench.store, one, task.references)));
    const { references } = (await makeOwnReferences(task, jobs)).prepared;
    const reference = references[turn] as Reference;
    const job = references === task.references ? (jobs[turn] as Job) : await measureJob(bench.store, made, references);
    if (isRight && mismatchOf(job, turn, wantedBy(references))) await reference.runAgain();
    const wanted = wantedBy(references);
    const mismatch = mismatchOf(job, turn, wanted);
    return { gap: decidingGap(job, turn, wanted), tolerance: capped(reference.reach), mismatch };
  } catch (error) {
    if (!(error instanceof Undecidable)) throw error;
    return { tolerance: capped((task.references[turn] as Reference).reach), failure: error.message };
  }
}

async function tryGraphs(prepared: Prepared, kind: "right" | "wrong"): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const turn of prepared.references.keys()) {
    for (const [name, graph] of Object.entries(prepared.spec.turns[turn]?.[kind] ?? {})) {
      const outcome = await tryGraph(prepared, graph, turn, kind === "right");
      outcomes.push({ name: `${kind}${turn > 0 ? `-${turn + 1}` : ""}/${name}`, ...outcome });
    }
  }
  return outcomes;
}

function describeMatchingMiss({ name, gap, tolerance }: Outcome): string {
  if (!gap || isWithin(gap, ROUNDING)) return `${name} must not match, but it does`;
  return `${name} must not match, but it is within this server's noise (${distanceText(gap)}, against ${distanceText(tolerance)}), so only the reference's own computation can be judged`;
}

async function audit(services: Services, bench: Workbench, spec: TaskSpec): Promise<Audit> {
  let prepared: Prepared;
  try {
    prepared = await prepare(services, bench, spec);
  } catch (error) {
    if (!(error instanceof Undecidable)) throw error;
    return { problems: [(await kitAdvice(services, [spec])) ?? error.message], noise: [], right: [], wrong: [] };
  }
  const right = await tryGraphs(prepared, "right");
  const wrong = await tryGraphs(prepared, "wrong");
  const tooNoisy = prepared.references.filter(({ reach }) => !isWithin(reach, MAX_TOLERANCE));
  const problems = [
    ...tooNoisy.map(
      ({ noise }) =>
        `two runs of the reference differ so much (${distanceText(noise)}) that only its own computation can be judged`,
    ),
    ...right.flatMap(({ name, failure, mismatch }) =>
      (failure ?? mismatch) ? `${name} must match, but ${failure ?? mismatch}` : [],
    ),
    ...wrong.filter(({ failure, mismatch }) => !failure && !mismatch).map(describeMatchingMiss),
  ];
  return { problems, noise: prepared.references.map(({ noise }) => noise), right, wrong };
}

/** Prepares a task as a run would, then tries its other right graphs and its near misses, all without the cache. */
export async function auditTask(services: Services, spec: TaskSpec, signal: AbortSignal): Promise<Audit> {
  const folder = await temporaryFolder();
  const store = scratchStore(folder);
  const renderer = new ReferenceRenderer(services, store, randomUUID(), signal);
  try {
    return await audit(services, { store, renderer }, spec);
  } finally {
    await renderer.emptyFiles();
    await discardFolder(folder);
  }
}
