import { type Bitmap, bitmapOf } from "../../comfy/png.ts";
import type { AskedPicture, Job, Tolerance } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { savedBy } from "../../tasks/picture-checks/match.ts";
import { HALF_PRECISION, NO_DIFFERENCE, ROUNDING, reachOfNoise, widest } from "../../tasks/picture-checks/tolerance.ts";
import type { PictureStore } from "../picture-store.ts";
import { distanceBetween, nearestOf } from "./distance.ts";
import { type ReferenceRenderer, type Rendering, Undecidable } from "./renderer.ts";

/** A graph whose links carry only these runs no model, so no part of it is in half precision. */
const PLAIN_TYPES = ["IMAGE", "MASK", "INT", "FLOAT", "STRING", "BOOLEAN", "BOUNDING_BOX"];

export interface Workbench {
  store: PictureStore;
  renderer: ReferenceRenderer;
}

export async function loadBitmaps(store: PictureStore, { images }: Pick<Rendering, "images">): Promise<Bitmap[]> {
  const bitmaps = await Promise.all(images.map(async ({ picture }) => bitmapOf(await store.get(picture))));
  if (bitmaps.every((bitmap, index) => bitmap?.pixels === images[index]?.picture.pixels)) return bitmaps as Bitmap[];
  throw new Outage("a picture in the results folder has been changed");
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

  /** Runs the graph twice. Messages call it `what`. */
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
    return savedBy(this.rendering.job).map(({ width, height, pixels, computation }) => ({
      width,
      height,
      pixels,
      computation,
    }));
  }

  /** How far from it a right picture may lie on this server. */
  get reach(): Tolerance {
    const types = Object.values(this.rendering.job.graph).flatMap(({ outputs }) => outputs);
    return reachOfNoise(types.every((type) => PLAIN_TYPES.includes(type)) ? ROUNDING : HALF_PRECISION, this.noise);
  }

  bitmaps(): Promise<Bitmap[]> {
    return loadBitmaps(this.#bench.store, this.rendering);
  }

  /** Runs the graph as the card is now, and widens the noise by what it sees. */
  async runAgain(): Promise<void> {
    const { renderer, store } = this.#bench;
    const runs = [this.rendering, await renderer.render(this.#graph, this.#what, { uncached: true })];
    // By node, since a server reports them in the order in which they happened to run.
    const [once = [], again = []] = await Promise.all(
      runs.map(({ images }) => loadBitmaps(store, { images: images.toSorted((a, b) => a.node.localeCompare(b.node)) })),
    );
    const distances = once.flatMap((bitmap, index) => (again[index] && distanceBetween(bitmap, again[index])) ?? []);
    if (distances.length !== once.length || again.length !== once.length)
      throw new Undecidable(`${this.#what} does not repeat: it saved other sizes, or another number of pictures`);
    this.noise = widest(this.noise, ...distances);
  }
}

/** One of the arena's own jobs, with the distances that the witness would record of a model's. */
export async function measureJob(store: PictureStore, made: Rendering, references: Reference[]): Promise<Job> {
  const asked = await Promise.all(references.map((reference) => reference.bitmaps()));
  const bitmaps = await loadBitmaps(store, made);
  const images = savedBy(made.job).map((image, index) => ({
    ...image,
    nearest: asked.map((pictures) => nearestOf(bitmaps[index] as Bitmap, pictures)),
  }));
  return { ...made.job, images };
}

/** A model's job, with its distances from other references than those that the witness measured it against. */
export async function measureAgain(store: PictureStore, job: Job, references: Reference[]): Promise<Job> {
  const asked = await Promise.all(references.map((reference) => reference.bitmaps()));
  const images: Job["images"] = [];
  for (const image of job.images) {
    const bitmap = image.nearest && bitmapOf(await store.get(image));
    images.push(bitmap ? { ...image, nearest: asked.map((pictures) => nearestOf(bitmap, pictures)) } : image);
  }
  return { ...job, images };
}
