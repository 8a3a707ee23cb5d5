import type { PictureSetup } from "../../comfy/witness/picture-setup.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import { canonical } from "../../record/json.ts";
import type { Job, Tolerance } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { partingOf } from "../../tasks/graph/parting.ts";
import { leftOver, type Wanted } from "../../tasks/picture-checks/match.ts";
import { widest } from "../../tasks/picture-checks/tolerance.ts";
import type { Task } from "../../tasks/suite.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import type { PictureStore } from "../picture-store.ts";
import { createMeasure } from "./compare.ts";
import { kitAdvice } from "./kit-advice.ts";
import { inputOf, type Prepared, prepare } from "./prepare.ts";
import { ReferenceRenderer, Undecidable } from "./renderer.ts";

const MAX_PARTING = 300;

/** The job, with where its graph parts from the reference, if its pictures are wrong. */
export function explainJob(job: Job, { references }: Prepared, wanted: Wanted): Job {
  const { turn = 0 } = job;
  const [reference, asked = []] = [references[turn]?.rendering, wanted.asked[turn]];
  const { extra, absent } = leftOver(job, turn, wanted);
  const [wrong] = extra;
  const nearest = asked[wrong?.nearest?.[turn]?.asked ?? -1];
  const missed = absent.find((picture) => picture === nearest) ?? absent[0];
  const meant = missed && reference?.images[asked.indexOf(missed)];
  if (!wrong || !reference || !meant) return job;
  const parting = partingOf([job.graph, wrong.node], [reference.job.graph, meant.node]).join("; ");
  return parting ? { ...job, parting: cut(parting, MAX_PARTING) } : job;
}

/** What an attempt at a prepared task is given, and how its pictures are measured. */
export async function setUpAttempt({
  bench,
  given,
  earlier,
  references,
  limits,
  needs,
  taskNodes,
}: Prepared): Promise<PictureSetup> {
  const asked = references.map((reference) => reference.asked);
  return {
    limits,
    needs,
    taskNodes,
    earlier,
    turns: references.length,
    inputs: await Promise.all(given.map((file) => inputOf(bench.store, file))),
    asked,
    keep: (picture, bytes) => bench.store.put(picture, bytes),
    measure: createMeasure(bench.store, asked),
  };
}

/** A run's references. Each task is prepared once for the values drawn, however many models play it. */
export class References {
  readonly #services: Services;
  readonly #store: PictureStore;
  readonly #signal: AbortSignal;
  readonly #prepared = new Map<string, Promise<Prepared>>();
  readonly #undecidable = new Set<string>();

  constructor(services: Services, store: PictureStore, signal: AbortSignal) {
    this.#services = services;
    this.#store = store;
    this.#signal = signal;
  }

  static #keyOf({ scenario, params }: Task): string {
    return canonical([scenario.id, params]);
  }

  isUndecidable(task: Task): boolean {
    return this.#undecidable.has(References.#keyOf(task));
  }

  /** The most that two runs of a reference have differed. Undefined if none has run. */
  async noise(): Promise<Tolerance | undefined> {
    const references = (await Promise.all(this.#prepared.values())).flatMap((prepared) => prepared.references);
    return references.length > 0 ? widest(...references.map(({ noise }) => noise)) : undefined;
  }

  async #prepare(key: string, spec: TaskSpec, trial: string): Promise<Prepared> {
    const [services, store] = [this.#services, this.#store];
    const renderer = new ReferenceRenderer(services, store, trial, this.#signal);
    this.#undecidable.delete(key);
    try {
      return await prepare(services, { store, renderer }, spec);
    } catch (error) {
      // The card's trouble may pass, so the next attempt tries again.
      this.#prepared.delete(key);
      await renderer.emptyFiles();
      if (error instanceof Undecidable) {
        this.#undecidable.add(key);
        error.message = (await kitAdvice(services, [spec])) ?? error.message;
      }
      throw error;
    }
  }

  /** Undefined for a task that is not judged by its pictures. Throws an Outage if it cannot be judged. */
  async prepare(task: Task, trial: string): Promise<Prepared | undefined> {
    if (!task.spec) return undefined;
    const key = References.#keyOf(task);
    const prepared = this.#prepared.get(key) ?? this.#prepare(key, task.spec, trial);
    this.#prepared.set(key, prepared);
    return prepared;
  }
}
