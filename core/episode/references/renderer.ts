import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { causesOf, type FileRef, failureOf, imagesOf, viewPath } from "../../comfy/client.ts";
import { bitmapOf, MAX_SIDE } from "../../comfy/png.ts";
import { UNCACHED } from "../../comfy/witness/computation.ts";
import { AttemptFiles } from "../../comfy/witness/files.ts";
import { Refused, typeGraph } from "../../comfy/witness/guard.ts";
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
import { isOneColour } from "./distance.ts";
import { watchSamplers } from "./sampler-previews.ts";

/** The most that a suite's own graphs may demand. */
export const CEILING: GraphLimits = {
  side: MAX_SIDE,
  batch: 32,
  frames: 1_000,
  steps: 2_000,
  outputs: 32,
  nodes: MAX_PICTURE_GRAPH_NODES,
  bytes: 400_000,
};

/** What is computed for a picture. Loaded models stay cached: reading gigabytes again would prove nothing. */
const COMPUTED = ["IMAGE", "MASK", "LATENT", "CONDITIONING"];
const MAX_CAUSE = 400;

/** A task that cannot be judged on this server as it is now, whatever a model does. Its attempts are ERROR. */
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
  readonly #store: PictureStore;
  readonly #trial: string;
  readonly #signal: AbortSignal;
  readonly #oneAtATime = pLimit(1);

  /** `trial` tags the jobs, for whoever cleans up after a kill. */
  constructor(services: Services, store: PictureStore, trial: string, signal: AbortSignal) {
    this.#services = services;
    this.#store = store;
    this.#trial = trial;
    this.#signal = signal;
  }

  give(inputs: InputFile[]): Promise<void> {
    return placeInputs(this.#services.comfy, this.#files, inputs);
  }

  /** Throws an Undecidable, which calls the graph `what`, unless all of it runs and its samplers make pictures. */
  render(graph: Workflow, what: string, { uncached = false } = {}): Promise<Rendering> {
    return this.#oneAtATime(() => this.#render(graph, uncached)).catch((error) => {
      if (!(error instanceof Refused || error instanceof Undecidable)) throw error;
      const problem = error instanceof Refused ? `may not run: ${error.message}` : error.message;
      throw new Undecidable(`${what} ${cut(problem.replace(/\.$/, ""), MAX_CAUSE)}`);
    });
  }

  async #render(graph: Workflow, uncached: boolean): Promise<Rendering> {
    const { classOf, allowNodes } = this.#services;
    const jobs = new AttemptJobs({
      ...this.#services,
      files: this.#files,
      tag: `${this.#trial}/reference`,
      jobBytes: Number.POSITIVE_INFINITY,
      rules: {
        limits: CEILING,
        needs: CEILING,
        turns: 0,
        inspect: async (bitmap, png) => void (await this.#store.put(bitmap, png)),
      },
    });
    const mark = { [UNCACHED]: randomUUID() };
    const added = ({ outputs }: GraphNode): object | undefined =>
      uncached && (outputs.length === 0 || outputs.some((type) => COMPUTED.includes(type))) ? mark : undefined;
    const { previews, watchers } = watchSamplers(await typeGraph(graph, classOf, allowNodes));
    try {
      const { reply } = await jobs.submit({ ...graph, ...previews }, { clientId: randomUUID(), call: 0, added });
      const causes = causesOf(reply);
      if (!reply.prompt_id || causes.length > 0)
        throw new Undecidable(`is refused by the server: ${causes.join("; ")}`);
      await jobs.settle(this.#signal);
      const rendering = await this.#collect(jobs, reply.prompt_id);
      await this.#refuseFlatPictures(rendering.job, watchers);
      return rendering;
    } finally {
      await jobs.cancel().catch(() => {});
    }
  }

  #fileOf({ type, filename }: Job["images"][0]): FileRef {
    return this.#files.find(type, filename)?.ref as FileRef;
  }

  async #collect(jobs: AttemptJobs, id: string): Promise<Rendering> {
    const entry = await jobs.history(id);
    const job = jobs.all[0] as Job;
    const failure = entry && failureOf(entry);
    if (!entry || failure) throw new Undecidable(`failed on the server: ${failure}`);
    if (imagesOf(entry).length > MAX_JOB_IMAGES) throw new Undecidable(`makes more than ${MAX_JOB_IMAGES} pictures`);
    const images = savedBy(job).map((image) => {
      const { node, filename, width, height, pixels } = image;
      if (!/\.png$/i.test(filename))
        throw new Undecidable(`saves ${filename}, and only PNGs can be compared. Use SaveImage`);
      return { node, ref: this.#fileOf(image), picture: { width, height, pixels } };
    });
    if (images.length === 0) throw new Undecidable("saves no picture. End it with a SaveImage node");
    return { job, images, demand: jobs.demandOf(id) as GraphLimits };
  }

  /** An overflow gives black whatever the seed and the prompt, so any graph would match. */
  async #refuseFlatPictures(job: Job, watchers: string[]): Promise<void> {
    for (const image of job.images.filter(({ node }) => watchers.includes(node))) {
      const response = await this.#services.comfy.request(viewPath(this.#fileOf(image)));
      const bitmap = bitmapOf(new Uint8Array(await response.arrayBuffer()));
      if (bitmap && isOneColour(bitmap)) {
        throw new Undecidable(
          "came out of a sampler as one flat colour, as it does when half precision overflows. Start ComfyUI with --fp32-vae",
        );
      }
    }
  }
}
