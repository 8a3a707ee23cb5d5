import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { type ApiGraph, causesOf, type FileRef, failureOf, imagesOf } from "../../comfy/client.ts";
import { PREVIEWERS, SAVERS } from "../../comfy/media-nodes.ts";
import { admitTaskNodes } from "../../comfy/nodes/admission.ts";
import { type Bitmap, bitmapOf, MAX_SIDE } from "../../comfy/png.ts";
import { UNCACHED } from "../../comfy/witness/computation.ts";
import { AttemptFiles } from "../../comfy/witness/files.ts";
import { Refused, typeGraph } from "../../comfy/witness/guard.ts";
import { hiddenId } from "../../comfy/witness/hidden-nodes.ts";
import { AttemptJobs } from "../../comfy/witness/jobs.ts";
import type { GraphLimits } from "../../comfy/witness/limits.ts";
import { type EarlierJob, type InputFile, placeInputs } from "../../comfy/witness/picture-setup.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import {
  type GraphNode,
  type Job,
  MAX_CLIP_FRAMES,
  MAX_JOB_IMAGES,
  MAX_PICTURE_GRAPH_NODES,
  Picture,
} from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { Outage } from "../../system/errors.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { savedBy } from "../../tasks/picture-checks/match.ts";
import { loadFrames, type PictureStore } from "../picture-store.ts";
import { type Decoder, findDecoders, isFlat } from "./flat-colour.ts";

/** The most that a suite's own graphs may demand. */
export const CEILING: GraphLimits = {
  side: MAX_SIDE,
  batch: 32,
  frames: MAX_CLIP_FRAMES,
  steps: 2_000,
  outputs: 32,
  nodes: MAX_PICTURE_GRAPH_NODES,
  bytes: 400_000,
};

/** What is computed for a picture. Loaded models stay cached: reading gigabytes again would prove nothing. */
const COMPUTED = ["IMAGE", "MASK", "LATENT", "CONDITIONING"];
const WRITERS = [...SAVERS, ...PREVIEWERS];
const MAX_CAUSE = 400;
const FLAT =
  "came out of a sampler as one flat colour, as it does when half precision overflows. Start ComfyUI with --fp32-vae";

/** A task that cannot be judged on this server as it is now, whatever a model does. Its attempts are ERROR. */
export class Undecidable extends Outage {}

export interface Rendering {
  job: Job;
  /** What it saved, short of previews. */
  images: EarlierJob["images"];
  demand: GraphLimits;
}

interface RenderOptions {
  uncached?: boolean;
  /** What it saves stays on the server until the run ends, for attempts to load. */
  keepFiles?: boolean;
}

/** Runs the arena's own graphs for one task, out of every attempt's sight, behind the guard that a model's meet. */
export class ReferenceRenderer {
  readonly #services: Services;
  readonly #files: AttemptFiles;
  readonly #store: PictureStore;
  readonly #trial: string;
  readonly #signal: AbortSignal;
  readonly #oneAtATime = pLimit(1);
  #release?: () => Promise<void>;

  /** `trial` tags the jobs, for whoever cleans up after a kill. */
  constructor(services: Services, store: PictureStore, trial: string, signal: AbortSignal) {
    this.#services = services;
    this.#files = new AttemptFiles(services, randomUUID().slice(0, 13));
    this.#store = store;
    this.#trial = trial;
    this.#signal = signal;
  }

  get isExact(): boolean {
    return this.#services.isExact ?? false;
  }

  give(inputs: InputFile[]): Promise<void> {
    return placeInputs(this.#files, inputs);
  }

  /** Empties the files that it was given. Those that a graph saved were emptied at once, unless they were kept. */
  async emptyFiles(): Promise<void> {
    await this.#files.emptyAll();
    await this.#release?.();
  }

  /** Keeps a sandbox from dropping the files that are given or kept from now on. */
  async holdFiles(): Promise<void> {
    this.#release ??= await this.#services.hold?.([this.#files.subfolder]);
  }

  /** Throws an Undecidable, which calls the graph `what`, unless all of it runs and its samplers make pictures. */
  render(graph: Workflow, what: string, options: RenderOptions = {}): Promise<Rendering> {
    return this.#oneAtATime(() => this.#render(graph, options)).catch((error) => {
      if (!(error instanceof Refused || error instanceof Undecidable)) throw error;
      const problem = error instanceof Refused ? `may not run: ${error.message}` : error.message;
      throw new Undecidable(`${what} ${cut(problem.replace(/\.$/, ""), MAX_CAUSE)}`);
    });
  }

  /** Undefined for a graph that does not run. */
  tryRender(graph: Workflow): Promise<Rendering | undefined> {
    return this.render(graph, "it").catch((error) =>
      error instanceof Undecidable ? undefined : Promise.reject(error),
    );
  }

  async #render(graph: Workflow, { uncached, keepFiles }: RenderOptions): Promise<Rendering> {
    const { classOf, allowNodes } = this.#services;
    const taskNodes = await admitTaskNodes([graph], classOf, allowNodes);
    const jobs = new AttemptJobs({
      ...this.#services,
      files: this.#files,
      tag: `${this.#trial}/reference`,
      jobBytes: Number.POSITIVE_INFINITY,
      rules: {
        limits: CEILING,
        needs: CEILING,
        taskNodes,
        turns: 0,
        keep: (picture, bytes) => this.#store.put(picture, bytes),
      },
    });
    const mark = { [UNCACHED]: randomUUID() };
    const added = ({ class_type, outputs }: GraphNode): object | undefined => {
      // A saver in the cache would report the files that it saved before, which are empty by now.
      const savesFiles = outputs.length === 0 || WRITERS.includes(class_type);
      return savesFiles || (uncached && outputs.some((type) => COMPUTED.includes(type))) ? mark : undefined;
    };
    // The sandbox has no half precision that could overflow.
    const decoders = this.isExact ? [] : findDecoders(await typeGraph(graph, classOf, allowNodes, taskNodes));
    const hidden: ApiGraph = {};
    for (const { id, saver } of decoders)
      if (!saver) hidden[hiddenId("sample", id)] = { class_type: "PreviewImage", inputs: { images: [id, 0] } };
    let kept: FileRef[] = [];
    try {
      const { reply } = await jobs.submit(graph, { clientId: randomUUID(), call: 0, added, hidden });
      const causes = causesOf(reply);
      if (!reply.prompt_id || causes.length > 0)
        throw new Undecidable(`is refused by the server: ${causes.join("; ")}`);
      await jobs.settle(this.#signal);
      const rendering = await this.#collect(jobs, reply.prompt_id);
      for (const decoder of decoders)
        if (await isFlat(decoder, this.#readDecoded(jobs, rendering.job, decoder))) throw new Undecidable(FLAT);
      if (keepFiles) kept = rendering.images.map(({ ref }) => ref);
      return rendering;
    } finally {
      await jobs.cancel().catch(() => {});
      await this.#files.emptyOutputs(kept);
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
      const { node, filename, computation, frames = 1 } = image;
      if (!computation) throw new Undecidable(`saves ${filename}, and only PNGs can be compared. Use SaveImage`);
      if (frames > MAX_CLIP_FRAMES) throw new Undecidable(`saves a clip of more than ${MAX_CLIP_FRAMES} frames`);
      return { node, ref: this.#fileOf(image), picture: Picture.parse(image) };
    });
    if (images.length === 0)
      throw new Undecidable(
        "saves no picture or clip, and nothing else can be judged. End it with SaveImage or SaveVideo",
      );
    return { job, images, demand: jobs.demandOf(id) as GraphLimits };
  }

  /** A decoder's pictures, one at a time. */
  async *#readDecoded(jobs: AttemptJobs, job: Job, { id, saver }: Decoder): AsyncIterable<Bitmap> {
    for (const image of job.images.filter(({ node }) => node === saver)) yield* loadFrames(this.#store, image);
    for (const ref of jobs.shownBy(job.id, hiddenId("sample", id))) {
      const bytes = await this.#files.download(ref);
      const bitmap = bytes && bitmapOf(bytes);
      if (bitmap) yield bitmap;
    }
  }
}
