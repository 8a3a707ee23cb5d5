import { withGraph } from "../../comfy/embedded.ts";
import { pictureOfFile } from "../../comfy/picture-file.ts";
import { type Bitmap, bitmapOf } from "../../comfy/png.ts";
import { GRAPH_LIMITS, type GraphLimits } from "../../comfy/witness/limits.ts";
import type { EarlierJob, InputFile } from "../../comfy/witness/picture-setup.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import type { Distance, Picture } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { distanceText, isWithinTolerance } from "../../tasks/picture-checks/tolerance.ts";
import { type Lack, LISTINGS, type Source, type TaskSpec } from "../../tasks/task-spec.ts";
import type { PictureStore } from "../picture-store.ts";
import { distanceBetween, nearestOf } from "./distance.ts";
import { CEILING, type ReferenceRenderer, type Rendering, Undecidable } from "./renderer.ts";
import { modelFolders, whereInstalled } from "./stock.ts";

/** A model's way to the same pictures may take this many times what the reference does. */
const SLACK = 2;

/** What the server made of a task, once for all who play it. It holds no pixels: those are in the store. */
export interface Prepared {
  given: { name: string; source: Source; picture: Picture }[];
  earlier: EarlierJob[];
  /** For each turn that can be done: its reference, and how far that was from itself when it ran again. */
  references: (Rendering & { drift: Pick<Distance, "largest" | "mean"> })[];
  needs: GraphLimits;
  limits: GraphLimits;
}

export interface Workbench {
  services: Services;
  store: PictureStore;
  renderer: ReferenceRenderer;
}

export async function bitmapsOf(store: PictureStore, { images }: Pick<Rendering, "images">): Promise<Bitmap[]> {
  const bitmaps = await Promise.all(images.map(async ({ picture }) => bitmapOf(await store.get(picture))));
  if (bitmaps.every((bitmap, index) => bitmap?.pixels === images[index]?.picture.pixels)) return bitmaps as Bitmap[];
  throw new Outage("a picture in the results folder has been changed");
}

export async function inputOf(
  store: PictureStore,
  { name, source, picture }: Prepared["given"][0],
): Promise<InputFile> {
  if ("bytes" in source) return { name, picture, bytes: source.bytes };
  return { name, picture, bytes: withGraph(await store.get(picture), source.embedded ? source.graph : undefined) };
}

async function makeGiven({ renderer, store }: Workbench, { pictures = {} }: TaskSpec): Promise<Prepared["given"]> {
  const given: Prepared["given"] = [];
  for (const [name, source] of Object.entries(pictures)) {
    const picture =
      "bytes" in source
        ? pictureOfFile(source.bytes)
        : (await renderer.render(source.graph, `the graph of ${name}`)).images[0]?.picture;
    if (!picture) throw new Undecidable(`${name} is no PNG, JPEG or WebP`);
    given.push({ name, source, picture });
    await renderer.give([await inputOf(store, { name, source, picture })]);
  }
  return given;
}

async function renderTwice(
  { renderer, store }: Workbench,
  graph: Workflow,
  what: string,
): Promise<Prepared["references"][0]> {
  const first = await renderer.render(graph, what, { uncached: true });
  const second = await renderer.render(graph, what, { uncached: true });
  // By node, since a server reports them in the order in which they happened to run.
  const ordered = ({ images }: Rendering) => ({ images: images.toSorted((a, b) => a.node.localeCompare(b.node)) });
  const [once = [], again = []] = await Promise.all([first, second].map((run) => bitmapsOf(store, ordered(run))));
  const distances = once.flatMap((bitmap, index) => (again[index] && distanceBetween(bitmap, again[index])) ?? []);
  if (distances.length !== once.length || again.length !== once.length)
    throw new Undecidable(`${what} does not repeat: its second run saved other sizes, or another number of pictures`);
  const drift = {
    largest: Math.max(...distances.map(({ largest }) => largest)),
    mean: Math.max(...distances.map(({ mean }) => mean)),
  };
  if (!isWithinTolerance(drift))
    throw new Undecidable(`${what} does not repeat on this server: two runs differ (${distanceText(drift)})`);
  return { ...first, drift };
}

/** A given file as a job that merely copies it would save it. Only the server knows how it decodes a JPEG. */
async function copyOf({ renderer }: Workbench, name: string): Promise<Rendering> {
  const graph = {
    1: { class_type: "LoadImage", inputs: { image: name } },
    2: { class_type: "SaveImage", inputs: { images: ["1", 0], filename_prefix: "copy" } },
  };
  return renderer.render(graph, `the file ${name}`);
}

async function refuseCopies(
  bench: Workbench,
  { given, earlier, references }: Omit<Prepared, "needs" | "limits">,
): Promise<void> {
  const asked = await bitmapsOf(bench.store, { images: references.flatMap(({ images }) => images) });
  const copies = earlier.map((job): [string, Pick<Rendering, "images">] => ["a job in the history", job]);
  for (const { name, source, picture } of given) {
    if (!asked.some(({ width, height }) => width * height === picture.width * picture.height)) continue;
    const made = { images: [{ node: "", ref: { filename: name, subfolder: "", type: "input" }, picture }] };
    copies.push([`the file ${name}`, "bytes" in source ? await copyOf(bench, name) : made]);
  }
  for (const [what, copy] of copies) {
    const nearest = (await bitmapsOf(bench.store, copy)).map((bitmap) => nearestOf(bitmap, asked));
    if (nearest.some((distance) => distance && isWithinTolerance(distance)))
      throw new Undecidable(`the reference makes the same picture as ${what}, so a copy would pass. Ask for a change`);
  }
}

function limitsFor(references: Rendering[]): Pick<Prepared, "needs" | "limits"> {
  const each = (figure: (key: keyof GraphLimits) => number): GraphLimits => {
    const keys = Object.keys(GRAPH_LIMITS) as (keyof GraphLimits)[];
    return { ...GRAPH_LIMITS, ...Object.fromEntries(keys.map((key) => [key, figure(key)])) };
  };
  const needs = each((key) => Math.max(1, ...references.map(({ demand }) => demand[key])));
  // Pictures that the reference makes one by one may as well be made, or gathered, as a batch.
  const pictures = Math.max(0, ...references.map(({ images }) => images.length));
  const wanted = { ...needs, batch: Math.max(needs.batch, pictures), outputs: Math.max(needs.outputs, pictures) };
  return { needs, limits: each((key) => Math.min(CEILING[key], Math.max(GRAPH_LIMITS[key], SLACK * wanted[key]))) };
}

async function confirmLack(services: Services, { name, listing }: Lack, spec: TaskSpec): Promise<void> {
  const place = await whereInstalled(services, name, spec);
  if (place) throw new Undecidable(`the task needs ${name} to be missing, but the server has it, in ${place}`);
  const listings = [...Object.values(LISTINGS), ...(await modelFolders(services))];
  if (listing && !listings.includes(listing))
    throw new Undecidable(`the server has no listing called ${listing}. It has ${listings.join(", ")}`);
}

/** Makes a task's files and references on the server. Throws an Undecidable if the task cannot be judged there. */
export async function prepare(bench: Workbench, spec: TaskSpec): Promise<Prepared> {
  const { turns, history = [], lack, standIn } = spec;
  if (lack) await confirmLack(bench.services, lack, spec);
  const given = await makeGiven(bench, spec);
  const earlier: EarlierJob[] = [];
  for (const graph of history)
    earlier.push({ graph, images: (await bench.renderer.render(graph, "an earlier job")).images });
  const references: Prepared["references"] = [];
  for (const [turn, { reference }] of turns.entries()) {
    const what = turns.length > 1 ? `the reference of turn ${turn + 1}` : "the reference";
    if (reference) references.push(await renderTwice(bench, reference, what));
  }
  if (standIn) await bench.renderer.render(standIn, "the rest of the task's graph");
  await refuseCopies(bench, { given, earlier, references });
  return { given, earlier, references, ...limitsFor(references) };
}
