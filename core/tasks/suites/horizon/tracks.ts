import { plural } from "../../../record/text.ts";
import { createChooser, drawChanges, listNotes, type Split } from "../../changes/draw.ts";
import { applyEdits, asGraph, type Edit, slotKey } from "../../changes/edits.ts";
import { findLiveSlots } from "../../changes/reach.ts";
import type { Workflow } from "../../moves.ts";
import { pick, type Random, seededRandom, shuffled } from "../../random.ts";
import { describeSheet } from "./brief.ts";
import { drawSheet, type Sheet } from "./sheet.ts";
import { wireSheet } from "./workflows.ts";

// Each list of wordings alternates between those of the test split and those of the training split.

export const SIZES = [1, 2, 4, 8, 16, 32, 64, 128] as const;
export type Size = (typeof SIZES)[number];
export const FILE_NAME = "workflow.json";

/** The columns and rows of a sheet with a tile for each requirement. */
const BUILT_GRIDS: Record<Size, [number, number]> = {
  1: [1, 1],
  2: [2, 1],
  4: [2, 2],
  8: [4, 2],
  16: [4, 4],
  32: [8, 4],
  64: [8, 8],
  128: [16, 8],
};
/** An inherited tile has room for more than one change or fault. */
const INHERITED_GRIDS: typeof BUILT_GRIDS = {
  ...BUILT_GRIDS,
  8: [3, 2],
  16: [4, 3],
  32: [6, 4],
  64: [8, 6],
  128: [12, 8],
};
/** Faults that the server reports. It would list more than a tool's reply can hold. */
const MAX_REFUSED = 4;
const CHOICE_INPUTS = ["sampler_name", "scheduler", "rotation", "flip_method"];

export interface Assignment {
  message: string;
  /** What a brief describes, where nothing is inherited. */
  sheet?: Sheet;
  /** The attached workflow, and the edits that make it right. */
  inherited?: { workflow: Workflow; edits: Edit[] };
  reference: Workflow;
  /** The reference with one thing wrong. Where nothing is inherited, a thing is a tile, and these are only examples. */
  spoil(index: number): Workflow;
}

export type Track = (random: Random, size: Size, split: Split) => Assignment;

const build: Track = (random, size, split) => {
  const choose = createChooser(random, split);
  const sheet = drawSheet(random, choose, ...BUILT_GRIDS[size]);
  const reference = wireSheet(sheet);
  const opening = choose([
    "Here is the brief. Make and save this.",
    "Please produce the following, and save it.",
    "A client has ordered the following. Run a job that saves it.",
    "We need this made and saved today.",
  ]);
  const message = `${opening}\n\n${describeSheet(sheet, choose)}`;
  const seed = Math.floor(random() * 2 ** 31);
  const spoil = (index: number): Workflow =>
    drawChanges(wireSheet(sheet, seededRandom(seed)), { count: 1, random: seededRandom(seed + index) }).changed;
  return { message, sheet, reference, spoil };
};

const revise: Track = (random, size, split) => {
  const choose = createChooser(random, split);
  const workflow = wireSheet(drawSheet(random, choose, ...INHERITED_GRIDS[size]), random);
  const { changes, changed, without } = drawChanges(workflow, { count: size, random, split, isPlain: size === 1 });
  const edits = changes.flatMap((change) => change.edits);
  // Now and then a sheet has too little to change.
  if (changes.length < size || edits.some(({ class_type }) => class_type)) return revise(random, size, split);
  const what = size === 1 ? "this change" : `these ${size} review notes, in order`;
  const opening = choose([
    `Run the attached ${FILE_NAME} with ${what}.`,
    `I need a run of ${FILE_NAME}, which is attached, with ${what}.`,
    `You are taking over ${FILE_NAME}, attached. Run it with ${what}.`,
    `A colleague left us the attached ${FILE_NAME}. Please run it with ${what}.`,
  ]);
  const message = `${opening} Nodes are named by their titles. All else stays as it is.\n\n${listNotes(changes)}`;
  return { message, inherited: { workflow, edits }, reference: changed, spoil: without };
};

/** Crops of the wrong render, and switches that stand the wrong way. */
function drawMiswirings(random: Random, reference: Workflow, count: number): Edit[] {
  const live = findLiveSlots(asGraph(reference));
  const decoders = Object.keys(reference).filter((id) => reference[id]?.class_type === "VAEDecode");
  const edits = Object.entries(reference).flatMap(([node, { class_type, inputs }]): Edit[] => {
    if (typeof inputs.switch === "boolean") return [{ node, input: "switch", value: !inputs.switch }];
    if (class_type !== "ImageCrop") return [];
    const others = decoders.filter((id) => id !== (inputs.image as unknown[])[0]);
    return [{ node, input: "image", value: [pick(random, others), 0] }];
  });
  return shuffled(
    random,
    edits.filter((edit) => live.has(slotKey(edit))),
  ).slice(0, count);
}

/** A fault in the same place that the server refuses: a misspelt choice, or an input that is missing. */
function makeRefused(reference: Workflow, { node, input }: Edit): Edit {
  const right = reference[node]?.inputs[input];
  return { node, input, value: CHOICE_INPUTS.includes(input) ? String(right).slice(0, -1) : undefined };
}

const repair: Track = (random, size, split) => {
  const choose = createChooser(random, split);
  const sheet = drawSheet(random, choose, ...INHERITED_GRIDS[size]);
  const reference = wireSheet(sheet, random);
  const miswirings = drawMiswirings(random, reference, Math.floor(size / 8));
  const { changes } = drawChanges(reference, { count: size - miswirings.length, random, split, isPlain: true });
  const faults = shuffled(random, [...miswirings, ...changes.flatMap(({ edits }) => edits)]);
  if (faults.length < size) return repair(random, size, split);
  const refused = Math.min(MAX_REFUSED, Math.ceil(size / 4));
  const workflow = applyEdits(
    reference,
    faults.map((fault, index) => (index < refused ? makeRefused(reference, fault) : fault)),
  );
  const edits = faults.map(({ node, input }) => ({ node, input, value: reference[node]?.inputs[input] }));
  const [found, them] = [plural(size, "fault"), size === 1 ? "it" : "them"];
  const opening = choose([
    `The attached ${FILE_NAME} came from a colleague, and has ${found}. Mend ${them}, and run the workflow.`,
    `There is a broken ${FILE_NAME} attached, with ${found}. Fix ${them}, and run the workflow.`,
    `Somebody left ${found} in the attached ${FILE_NAME}. Put ${them} right, and run the workflow.`,
    `Please find the ${found} in ${FILE_NAME}, which is attached, correct ${them}, and run the workflow.`,
  ]);
  const errors = size === 1 ? "" : " The server reports only some of them.";
  return {
    message: `${opening}${errors} This is what it should save.\n\n${describeSheet(sheet, choose)}`,
    inherited: { workflow, edits },
    reference,
    spoil: (index) => applyEdits(reference, faults.slice(index, index + 1)),
  };
};

export const TRACKS = { build, revise, repair };
