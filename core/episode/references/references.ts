import type { PictureSetup } from "../../comfy/witness/picture-setup.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import { canonical } from "../../record/json.ts";
import type { Job } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { partingOf } from "../../tasks/graph/parting.ts";
import { leftOver } from "../../tasks/picture-checks/match.ts";
import type { Task } from "../../tasks/suite.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import type { PictureStore } from "../picture-store.ts";
import { nearestOf } from "./distance.ts";
import { kitAdvice } from "./kit-advice.ts";
import { bitmapsOf, inputOf, type Prepared, prepare } from "./prepare.ts";
import { ReferenceRenderer, Undecidable } from "./renderer.ts";

const MAX_PARTING = 300;

export interface Measuring extends PictureSetup {
  /** The job, with where its graph parts from the reference, if its pictures are wrong. */
  explain(job: Job): Job;
}

function explain(job: Job, { references }: Prepared): Job {
  const { turn = 0 } = job;
  const reference = references[turn];
  if (!reference) return job;
  const asked = reference.images.map(({ picture }) => picture);
  const { extra, absent } = leftOver(job, asked, turn);
  const [wrong] = extra;
  const nearest = asked[wrong?.nearest?.[turn]?.asked ?? -1];
  const missed = absent.find((picture) => picture === nearest) ?? absent[0];
  const meant = reference.images.find(({ picture }) => picture === missed);
  if (!wrong || !meant) return job;
  const parting = partingOf([job.graph, wrong.node], [reference.job.graph, meant.node]).join("; ");
  return parting ? { ...job, parting: cut(parting, MAX_PARTING) } : job;
}

/** What an attempt at a prepared task is given, and how its pictures are measured. */
export async function measuringFor(prepared: Prepared, store: PictureStore): Promise<Measuring> {
  const { given, earlier, references, limits, needs } = prepared;
  const asked = await Promise.all(references.map((reference) => bitmapsOf(store, reference)));
  return {
    limits,
    needs,
    earlier,
    turns: references.length,
    inputs: await Promise.all(given.map((file) => inputOf(store, file))),
    asked: references.map(({ images }) => images.map(({ picture }) => picture)),
    async inspect(bitmap, png) {
      await store.put(bitmap, png);
      return asked.map((pictures) => nearestOf(bitmap, pictures));
    },
    explain: (job) => explain(job, prepared),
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

  async #prepare(key: string, spec: TaskSpec, trial: string): Promise<Prepared> {
    const [services, store] = [this.#services, this.#store];
    try {
      return await prepare(
        { services, store, renderer: new ReferenceRenderer(services, store, trial, this.#signal) },
        spec,
      );
    } catch (error) {
      // An outage may pass, so the next attempt tries again.
      if (!(error instanceof Undecidable)) this.#prepared.delete(key);
      else {
        this.#undecidable.add(key);
        error.message = (await kitAdvice(services, [spec])) ?? error.message;
      }
      throw error;
    }
  }

  /** Undefined for a task that is not judged by its pictures. Throws an Outage if it cannot be judged. */
  async measuring(task: Task, trial: string): Promise<Measuring | undefined> {
    if (!task.spec) return undefined;
    const key = References.#keyOf(task);
    const prepared = this.#prepared.get(key) ?? this.#prepare(key, task.spec, trial);
    this.#prepared.set(key, prepared);
    return measuringFor(await prepared, this.#store);
  }
}
