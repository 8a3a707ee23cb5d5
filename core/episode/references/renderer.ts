import { randomUUID } from "node:crypto";
import { causesOf, failureOf, imagesOf } from "../../comfy/client.ts";
import { MAX_SIDE } from "../../comfy/png.ts";
import { AttemptFiles } from "../../comfy/witness/files.ts";
import { Refused } from "../../comfy/witness/guard.ts";
import { AttemptJobs } from "../../comfy/witness/jobs.ts";
import type { GraphLimits } from "../../comfy/witness/limits.ts";
import { type EarlierJob, type InputFile, placeInputs } from "../../comfy/witness/picture-setup.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import { type GraphNode, type Job, MAX_JOB_IMAGES, MAX_PICTURE_GRAPH_NODES } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { Outage } from "../../system/errors.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { savedBy } from "../../tasks/picture-checks/match.ts";
import type { PictureStore } from "../picture-store.ts";

/** The most that a suite's own graphs may demand. */
export const CEILING: GraphLimits = {
  side: MAX_SIDE,
  batch: 32,
  steps: 2_000,
  outputs: 32,
  nodes: MAX_PICTURE_GRAPH_NODES,
  bytes: 400_000,
};

/** What is computed for a picture. Loaded models stay cached: reading gigabytes again would prove nothing. */
const COMPUTED = ["IMAGE", "MASK", "LATENT", "CONDITIONING"];
const MAX_CAUSE = 400;

/** A task that cannot be judged on this server, whatever a model does. Its attempts are ERROR. */
export class Undecidable extends Outage {}

export interface Rendering {
  job: Job;
  /** What it saved, short of previews. */
  images: EarlierJob["images"];
  demand: GraphLimits;
}

/** Runs the arena's own graphs for one task, out of every attempt's sight, behind the guard that a model's meet. */
export class ReferenceRenderer {
  readonly #services: Services;
  readonly #files = new AttemptFiles(randomUUID().slice(0, 13));
  readonly #jobs: AttemptJobs;
  readonly #signal: AbortSignal;

  /** `trial` tags the jobs, for whoever cleans up after a kill. */
  constructor(services: Services, store: PictureStore, trial: string, signal: AbortSignal) {
    this.#services = services;
    this.#signal = signal;
    this.#jobs = new AttemptJobs({
      ...services,
      files: this.#files,
      tag: `${trial}/reference`,
      jobBytes: Number.POSITIVE_INFINITY,
      rules: {
        limits: CEILING,
        needs: CEILING,
        turns: 0,
        inspect: async (bitmap, png) => void (await store.put(bitmap, png)),
      },
    });
  }

  give(inputs: InputFile[]): Promise<void> {
    return placeInputs(this.#services.comfy, this.#files, inputs);
  }

  /** Throws an Undecidable, which calls the graph `what`, unless all of it runs. */
  async render(graph: Workflow, what: string, { uncached = false } = {}): Promise<Rendering> {
    const fail = (problem: string): Undecidable =>
      new Undecidable(`${what} ${cut(problem.replace(/\.$/, ""), MAX_CAUSE)}`);
    // An undeclared input is ignored when a node runs, but it is a part of the node's key in the cache.
    const mark = { uncached: randomUUID() };
    const added = ({ outputs }: GraphNode): object | undefined =>
      uncached && (outputs.length === 0 || outputs.some((type) => COMPUTED.includes(type))) ? mark : undefined;
    this.#jobs.nextTurn();
    try {
      const { reply } = await this.#jobs.submit(graph, { clientId: randomUUID(), call: 0, added });
      const causes = causesOf(reply);
      if (!reply.prompt_id || causes.length > 0) throw fail(`is refused by the server: ${causes.join("; ")}`);
      await this.#jobs.settle(this.#signal);
      return await this.#collect(reply.prompt_id, fail);
    } catch (error) {
      await this.#jobs.cancel().catch(() => {});
      throw error instanceof Refused ? fail(`may not run: ${error.message}`) : error;
    }
  }

  async #collect(id: string, fail: (problem: string) => Undecidable): Promise<Rendering> {
    const entry = await this.#jobs.history(id);
    const job = this.#jobs.all.at(-1) as Job;
    const failure = entry && failureOf(entry);
    if (!entry || failure) throw fail(`failed on the server: ${failure}`);
    if (imagesOf(entry).length > MAX_JOB_IMAGES) throw fail(`makes more than ${MAX_JOB_IMAGES} pictures`);
    const images = savedBy(job).map(({ node, filename, width, height, pixels }) => {
      if (!/\.png$/i.test(filename)) throw fail(`saves ${filename}, and only PNGs can be compared. Use SaveImage`);
      const { ref } = this.#files.find("output", filename) as NonNullable<ReturnType<AttemptFiles["find"]>>;
      return { node, ref, picture: { width, height, pixels } };
    });
    if (images.length === 0) throw fail("saves no picture. End it with a SaveImage node");
    return { job, images, demand: this.#jobs.demandOf(id) as GraphLimits };
  }
}
