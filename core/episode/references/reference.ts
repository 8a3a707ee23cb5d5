import { AskedPicture, type Job, type Tolerance } from "../../record/schema.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { mismatchOf, savedBy, type Wanted } from "../../tasks/picture-checks/match.ts";
import {
  capped,
  HALF_PRECISION,
  NO_DIFFERENCE,
  ROUNDING,
  reachOfNoise,
  widest,
} from "../../tasks/picture-checks/tolerance.ts";
import { loadFrames, type PictureStore } from "../picture-store.ts";
import { compare, createMeasure } from "./compare.ts";
import { isFlat } from "./flat-colour.ts";
import { type ReferenceRenderer, type Rendering, Undecidable } from "./renderer.ts";

/** A graph whose links carry only these runs no model, so no part of it is in half precision. */
const PLAIN_TYPES = ["IMAGE", "MASK", "VIDEO", "AUDIO", "COMBO", "INT", "FLOAT", "STRING", "BOOLEAN", "BOUNDING_BOX"];

export interface Workbench {
  store: PictureStore;
  renderer: ReferenceRenderer;
}

/** What one turn asks for, and how far this server has been from it on running the same graph again. */
export class Reference {
  readonly rendering: Rendering;
  noise = NO_DIFFERENCE;
  readonly #bench: Workbench;
  readonly #graph: Workflow;
  readonly #what: string;

  private constructor(bench: Workbench, graph: Workflow, what: string, rendering: Rendering) {
    this.#bench = bench;
    this.#graph = graph;
    this.#what = what;
    this.rendering = rendering;
  }

  /** Runs the graph twice, on a server that may have noise. Messages call it `what`. */
  static async render(bench: Workbench, graph: Workflow, what: string): Promise<Reference> {
    const reference = new Reference(bench, graph, what, await bench.renderer.render(graph, what, { uncached: true }));
    await reference.runAgain();
    return reference;
  }

  /** The reference of a graph that differs from this one's in values alone, and so has its noise. */
  async renderVariant(graph: Workflow): Promise<Reference> {
    const variant = new Reference(this.#bench, graph, this.#what, await this.#bench.renderer.render(graph, this.#what));
    variant.noise = this.noise;
    return variant;
  }

  get asked(): AskedPicture[] {
    return savedBy(this.rendering.job).map((image) => AskedPicture.parse(image));
  }

  /** How far from it a right picture may lie on this server. */
  get reach(): Tolerance {
    const types = Object.values(this.rendering.job.graph).flatMap(({ outputs }) => outputs);
    return reachOfNoise(types.every((type) => PLAIN_TYPES.includes(type)) ? ROUNDING : HALF_PRECISION, this.noise);
  }

  /** How many of its pictures and clips are of one flat colour. */
  async countFlat(): Promise<number> {
    let count = 0;
    for (const { picture } of this.rendering.images)
      if (await isFlat({ isForClip: true }, loadFrames(this.#bench.store, picture))) count++;
    return count;
  }

  /** Runs the graph as the card is now, and widens the noise by what it sees. */
  async runAgain(): Promise<void> {
    const { renderer, store } = this.#bench;
    if (renderer.isExact) return;
    const runs = [this.rendering, await renderer.render(this.#graph, this.#what, { uncached: true })];
    // By node, since a server reports them in the order in which they happened to run.
    const [once = [], again = []] = runs.map(({ images }) => images.toSorted((a, b) => a.node.localeCompare(b.node)));
    const distances: Tolerance[] = [];
    for (const [index, { picture }] of once.entries()) {
      const distance = again[index] && (await compare(store, picture, again[index].picture));
      if (distance) distances.push(distance);
    }
    if (distances.length !== once.length || again.length !== once.length)
      throw new Undecidable(
        `${this.#what} does not repeat: it saved other sizes, or another number of pictures or frames`,
      );
    this.noise = widest(this.noise, ...distances);
  }
}

/** What `references` ask for, each within its own tolerance unless another is given. */
export function wantedBy(
  references: Reference[],
  toleranceOf = (reference: Reference): Tolerance => capped(reference.reach),
): Wanted {
  return { asked: references.map(({ asked }) => asked), tolerances: references.map(toleranceOf) };
}

/** A job, with its distances from `references` in place of any that it had. */
export async function measureAgain(store: PictureStore, job: Job, references: Reference[]): Promise<Job> {
  const measure = createMeasure(
    store,
    references.map(({ asked }) => asked),
  );
  const images: Job["images"] = [];
  // Only what the witness could decode has a computation, and is in the store.
  for (const image of job.images) images.push(image.computation ? { ...image, nearest: await measure(image) } : image);
  return { ...job, images };
}

/** One of the arena's own jobs, with the distances that the witness would record of a model's. */
export function measureJob(store: PictureStore, { job }: Rendering, references: Reference[]): Promise<Job> {
  return measureAgain(store, { ...job, images: savedBy(job) }, references);
}

/** Whether one of the arena's own jobs would pass a turn on a server with no noise. */
export async function wouldPass(
  store: PictureStore,
  made: Rendering,
  references: Reference[],
  turn: number,
): Promise<boolean> {
  const wanted = wantedBy(references, () => ROUNDING);
  return !mismatchOf(await measureJob(store, made, references), turn, wanted);
}
