import { randomUUID } from "node:crypto";
import type { Services } from "../../comfy/witness/witness.ts";
import type { Distance } from "../../record/schema.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { leftOver, mismatchOf } from "../../tasks/picture-checks/match.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import { memoryStore } from "../picture-store.ts";
import { nearestOf } from "./distance.ts";
import { kitAdvice } from "./kit-advice.ts";
import { bitmapsOf, type Prepared, prepare, type Workbench } from "./prepare.ts";
import { ReferenceRenderer, type Rendering, Undecidable } from "./renderer.ts";

export type Gap = Pick<Distance, "largest" | "mean">;

/** How one of a task's other graphs fared against the reference. */
export interface Outcome {
  /** As in right/name.json or wrong-2/name.json. */
  name: string;
  /** Of the picture that decides it. Undefined where a size or a count does, or where it does not run. */
  gap?: Gap;
  /** Why it does not run, if it does not. */
  failure?: string;
  /** Why it does not match, if it runs and does not. */
  mismatch?: string;
}

export interface Audit {
  /** Why the task cannot be decided. Empty if it can. */
  problems: string[];
  /** How far each reference was from itself. */
  drifts: Gap[];
  right: Outcome[];
  wrong: Outcome[];
}

async function compare(
  { store }: Workbench,
  made: Rendering,
  { references }: Prepared,
  turn: number,
): Promise<Omit<Outcome, "name">> {
  const asked = await Promise.all(references.map((reference) => bitmapsOf(store, reference)));
  const bitmaps = await bitmapsOf(store, made);
  const saved = made.job.images.filter(({ type }) => type === "output");
  const images = saved.map((image, index) => ({
    ...image,
    nearest: asked.map((pictures) => nearestOf(bitmaps[index] as (typeof bitmaps)[0], pictures)),
  }));
  const [job, wanted] = [{ ...made.job, images }, asked[turn] ?? []];
  const gaps = images.map(({ nearest }) => nearest[turn]);
  const isMeasured = images.length === wanted.length && gaps.every(Boolean);
  // A graph that saves one right picture twice is wrong by its count, and no distance tells how wrong.
  const repeats = leftOver(job, wanted, turn).extra.some(({ nearest }) => nearest?.[turn]?.mean === 0);
  const [gap] = isMeasured && !repeats ? gaps.toSorted((a, b) => (b?.mean ?? 0) - (a?.mean ?? 0)) : [];
  return { gap: gap ?? undefined, mismatch: mismatchOf(job, wanted, turn) };
}

async function tryGraphs(
  bench: Workbench,
  prepared: Prepared,
  { turns }: TaskSpec,
  kind: "right" | "wrong",
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const attempt = async (graph: Workflow, turn: number): Promise<Omit<Outcome, "name">> => {
    try {
      return await compare(bench, await bench.renderer.render(graph, "it", { uncached: true }), prepared, turn);
    } catch (error) {
      if (!(error instanceof Undecidable)) throw error;
      return { failure: error.message };
    }
  };
  for (const [turn, order] of turns.entries()) {
    for (const [name, graph] of Object.entries(order[kind] ?? {}))
      outcomes.push({ name: `${kind}${turn > 0 ? `-${turn + 1}` : ""}/${name}`, ...(await attempt(graph, turn)) });
  }
  return outcomes;
}

/** Prepares a task as a run would, then tries its other right graphs and its near misses, all without the cache. */
export async function auditTask(services: Services, spec: TaskSpec, signal: AbortSignal): Promise<Audit> {
  const store = memoryStore();
  const bench = { services, store, renderer: new ReferenceRenderer(services, store, randomUUID(), signal) };
  let prepared: Prepared;
  try {
    prepared = await prepare(bench, spec);
  } catch (error) {
    if (!(error instanceof Undecidable)) throw error;
    return { problems: [(await kitAdvice(services, [spec])) ?? error.message], drifts: [], right: [], wrong: [] };
  }
  const right = await tryGraphs(bench, prepared, spec, "right");
  const wrong = await tryGraphs(bench, prepared, spec, "wrong");
  const problems = [
    ...right.flatMap(({ name, failure, mismatch }) =>
      (failure ?? mismatch) ? `${name} must match, but ${failure ?? mismatch}` : [],
    ),
    ...wrong.flatMap(({ name, failure, mismatch }) =>
      (failure ?? mismatch) ? [] : `${name} must not match, but it does`,
    ),
  ];
  return { problems, drifts: prepared.references.map(({ drift }) => drift), right, wrong };
}
