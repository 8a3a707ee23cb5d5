import { withGraph } from "../../comfy/embedded.ts";
import { admitTaskNodes, type TaskNodes, workflowsInTexts } from "../../comfy/nodes/admission.ts";
import { pictureOfFile } from "../../comfy/picture-file.ts";
import { GRAPH_LIMITS, type GraphLimits } from "../../comfy/witness/limits.ts";
import type { EarlierJob, InputFile } from "../../comfy/witness/picture-setup.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import type { Job, Picture } from "../../record/schema.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { findAsked } from "../../tasks/picture-checks/match.ts";
import { ROUNDING } from "../../tasks/picture-checks/tolerance.ts";
import { graphsOf, type Lack, LISTINGS, type Source, type TaskSpec } from "../../tasks/task-spec.ts";
import type { PictureStore } from "../picture-store.ts";
import { measureJob, Reference, type Workbench, wantedBy, wouldPass } from "./reference.ts";
import { CEILING, type Rendering, Undecidable } from "./renderer.ts";
import { modelFolders, whereInstalled } from "./stock.ts";

/** A model's way to the same pictures may take this many times what the reference does. */
const SLACK = 2;

/** What the server made of a task, once for all who play it. It holds no pixels: those are in the store. */
export interface Prepared {
  spec: TaskSpec;
  bench: Workbench;
  given: { name: string; source: Source; picture: Picture; made?: Rendering }[];
  earlier: (EarlierJob & Rendering)[];
  /** For each turn that can be done. */
  references: Reference[];
  /** By name, the jobs that would merely copy what the task gives. */
  copies: [string, Rendering][];
  /** For each turn, its known wrong answers by name, once an attempt has needed them. */
  nearMisses: [string, Job][][];
  needs: GraphLimits;
  limits: GraphLimits;
  taskNodes: TaskNodes;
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
    const made = "graph" in source ? await renderer.render(source.graph, `the graph of ${name}`) : undefined;
    const picture = "bytes" in source ? pictureOfFile(source.bytes) : made?.images[0]?.picture;
    if (!picture) throw new Undecidable(`${name} is no PNG, JPEG, WebP or video`);
    given.push({ name, source, picture, made });
    await renderer.give([await inputOf(store, { name, source, picture })]);
  }
  return given;
}

/** A graph that merely copies a given file. Only the server knows how it decodes a JPEG or a video. */
function makeCopyGraph(name: string, { frames }: Picture): Workflow {
  const saved = { filename_prefix: "copy" };
  if (frames === undefined) {
    return {
      1: { class_type: "LoadImage", inputs: { image: name } },
      2: { class_type: "SaveImage", inputs: { ...saved, images: ["1", 0] } },
    };
  }
  return {
    1: { class_type: "LoadVideo", inputs: { file: name } },
    2: {
      class_type: "SaveVideo",
      inputs: { ...saved, video: ["1", 0], format: "auto", "format.codec": "auto", codec: "auto" },
    },
  };
}

export async function listCopies(
  bench: Workbench,
  { given, earlier, references }: Pick<Prepared, "given" | "earlier" | "references">,
): Promise<Prepared["copies"]> {
  const asked = references.flatMap((reference) => reference.asked);
  const copies: Prepared["copies"] = earlier.map((job) => ["a job in the history", job]);
  for (const { name, picture, made } of given) {
    const { width, height, frames } = picture;
    // An animated PNG or WebP has no copy of its own kind, since its rate is not loaded.
    if (frames !== undefined && /\.(png|webp)$/i.test(name)) continue;
    if (asked.some((one) => one.width * one.height === width * height && one.frames === frames)) {
      const what = `the file ${name}`;
      copies.push([what, made ?? (await bench.renderer.render(makeCopyGraph(name, picture), what))]);
    }
  }
  return copies;
}

/** The name of what the task gives, if a mere copy of it is one of the pictures that `turns` ask for. */
export async function findCopied(
  { bench, references, copies }: Prepared,
  turns: number[],
): Promise<string | undefined> {
  const wanted = wantedBy(references, () => ROUNDING);
  for (const [what, copy] of copies) {
    const { images } = await measureJob(bench.store, copy, references);
    if (images.some((image) => turns.some((turn) => findAsked(image, turn, wanted)))) return what;
  }
  return undefined;
}

/** Refuses a task that would pass with no work: by a copy of what it gives, or by the job of the turn before. */
async function requireChanges(prepared: Prepared): Promise<void> {
  const { bench, references } = prepared;
  const copied = await findCopied(prepared, [...references.keys()]);
  if (copied)
    throw new Undecidable(`the reference makes the same picture as ${copied}, so a copy would pass. Ask for a change`);
  for (const [turn, { rendering }] of references.slice(0, -1).entries()) {
    if (await wouldPass(bench.store, rendering, references, turn + 1)) {
      throw new Undecidable(
        `the reference of turn ${turn + 2} makes the same pictures as that of turn ${turn + 1}, so the old job would pass. Ask for a change`,
      );
    }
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
  // A refusal names the limit, which must not give a clip's length away.
  const frames = 2 ** Math.ceil(Math.log2(needs.frames));
  const wanted = {
    ...needs,
    frames,
    batch: Math.max(needs.batch, pictures),
    outputs: Math.max(needs.outputs, pictures),
  };
  return { needs, limits: each((key) => Math.min(CEILING[key], Math.max(GRAPH_LIMITS[key], SLACK * wanted[key]))) };
}

function listOwnGraphs(spec: TaskSpec): Workflow[] {
  const tried = spec.turns.flatMap(({ right = {}, wrong = {} }) => [...Object.values(right), ...Object.values(wrong)]);
  return [...graphsOf(spec), ...tried, ...workflowsInTexts(spec.texts)];
}

async function confirmLack(services: Services, { name, listing }: Lack, spec: TaskSpec): Promise<void> {
  const place = await whereInstalled(services, name, spec);
  if (place) throw new Undecidable(`the task needs ${name} to be missing, but the server has it, in ${place}`);
  const listings = [...Object.values(LISTINGS), ...(await modelFolders(services))];
  if (listing && !listings.includes(listing))
    throw new Undecidable(`the server has no listing called ${listing}. It has ${listings.join(", ")}`);
}

/** Makes a task's files and references on the server. Throws an Undecidable if the task cannot be judged there. */
export async function prepare(services: Services, bench: Workbench, spec: TaskSpec): Promise<Prepared> {
  const { turns, history = [], lack, standIn } = spec;
  if (lack) await confirmLack(services, lack, spec);
  if (Object.keys(spec.pictures ?? {}).length + history.length > 0) await bench.renderer.holdFiles();
  const given = await makeGiven(bench, spec);
  const earlier: Prepared["earlier"] = [];
  for (const graph of history)
    earlier.push({ graph, ...(await bench.renderer.render(graph, "an earlier job", { keepFiles: true })) });
  const references: Prepared["references"] = [];
  for (const [turn, { reference }] of turns.entries()) {
    const what = turns.length > 1 ? `the reference of turn ${turn + 1}` : "the reference";
    if (reference) references.push(await Reference.render(bench, reference, what));
  }
  if (standIn) await bench.renderer.render(standIn, "the rest of the task's graph");
  const prepared: Prepared = {
    spec,
    bench,
    given,
    earlier,
    references,
    copies: await listCopies(bench, { given, earlier, references }),
    nearMisses: [],
    taskNodes: await admitTaskNodes(listOwnGraphs(spec), services.classOf, services.allowNodes),
    ...limitsFor(references.map(({ rendering }) => rendering)),
  };
  await requireChanges(prepared);
  return prepared;
}
