import type { Args } from "../surface.ts";
import type { Action } from "./action.ts";
import { EDIT_SUMMARY, EDITS_HELP, editWorkflow, WORKFLOW_HELP } from "./edit.ts";
import { searchNodes } from "./nodes.ts";
import { embeddedWorkflow, imagePixels, imageSize, listInputs } from "./pictures.ts";

// The direct surface's functions. Every word here is tool text: a change to it starts a new cohort.

interface Parameter {
  type: "string" | "integer" | "number" | "object" | "array";
  items?: object;
  description?: string;
  enum?: string[];
}

export interface DirectFunction {
  name: string;
  description: string;
  /** What carries it out: one of the router's actions, as `tool:action`, or one that the router does not have. */
  action: string | Action;
  parameters: Record<string, Parameter>;
  required?: string[];
  /** Puts arguments that were sent in another form as it takes them, where its action does not. */
  mend?: Action["mend"];
  /** It submits a job, and waits for it. */
  submits?: boolean;
  /** The action takes the optional parameters in an object of this name. */
  nestsIn?: string;
  /** The action's result as the model is shown it, if not as it is. */
  present?(result: Args): Args;
}

const text = (description?: string): Parameter => ({ type: "string", description });
const integer = (description?: string): Parameter => ({ type: "integer", description });
const number = (description?: string): Parameter => ({ type: "number", description });

const SIZE = { width: integer("Pixels. Default 768."), height: integer("Pixels. Default 768.") };
const SAMPLING = {
  negative_prompt: text(),
  checkpoint: text("Only when the user names a checkpoint file."),
  steps: integer("Sampling steps. Default 20."),
  cfg: number("Default 8."),
  seed: integer("Default: a random one."),
  sampler: text("Only when the user names one."),
  scheduler: text("Only when the user names one."),
};
const WORKFLOW: Parameter = {
  type: "object",
  description: 'A graph: {"ID": {"class_type": NAME, "inputs": {...}}, ...}. A link is ["ID", OUTPUT_INDEX].',
};
const RETURNS_JOB = "Waits until the job has finished, and returns its prompt_id, status and files.";

/** A small model cannot divide by 2^30, and that is no part of driving ComfyUI. */
function withReadableMemory(stats: Args): Args {
  const gib = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB`;
  const devices = (stats.devices as { vram_free: number; vram_total: number }[]).map((device) => ({
    ...device,
    vram: `${gib(device.vram_free)} free of ${gib(device.vram_total)}`,
  }));
  return { ...stats, devices };
}

export const FUNCTIONS: DirectFunction[] = [
  {
    name: "get_system_stats",
    description: "Get the server's version, devices and memory.",
    action: "get_system_stats:stats",
    parameters: {},
    present: withReadableMemory,
  },
  {
    name: "list_local_models",
    description: "List the model files that are installed on the server.",
    action: "list_local_models:list",
    parameters: { model_type: text("A folder: checkpoints (default), loras, vae, ...") },
  },
  {
    name: "get_queue",
    description: "Count the server's running and pending jobs.",
    action: "queue:list",
    parameters: {},
  },
  {
    name: "generate_image",
    description: `Render an image from a text prompt. ${RETURNS_JOB}`,
    action: "generate_image:image",
    parameters: { prompt: text("Required. The text prompt."), ...SIZE, ...SAMPLING, batch_size: integer() },
    required: ["prompt"],
    submits: true,
  },
  {
    name: "list_assets",
    description: "List the images that your jobs have saved, newest first, with asset_id, prompt_id and filename.",
    action: "get_image:list_assets",
    parameters: { limit: integer() },
  },
  {
    name: "regenerate_asset",
    description: `Render an asset again, with a new seed and any changes. ${RETURNS_JOB}`,
    action: "generate_image:regenerate",
    parameters: {
      asset_id: text("From list_assets."),
      overrides: { type: "object", description: 'Node inputs to change, such as {"cfg": 5}.' },
    },
    required: ["asset_id"],
    submits: true,
  },
  {
    name: "stage_image",
    description: "Stage a saved image as an input. Returns the name by which a workflow can load it.",
    action: "upload_image:stage",
    parameters: { filename: text("One of a job's files.") },
    required: ["filename"],
  },
  {
    name: "create_workflow",
    description: "Get a workflow graph from a template, to edit and pass to run_workflow. It runs nothing.",
    action: "create_workflow:create",
    parameters: {
      template: { type: "string", enum: ["txt2img", "img2img"] },
      positive_prompt: text("The text prompt."),
      ...SIZE,
      image_path: text("For img2img: a name from stage_image."),
      denoise: number("For img2img: 0 to 1."),
      ...SAMPLING,
    },
    required: ["template"],
    nestsIn: "params",
  },
  {
    name: "run_workflow",
    description: `Run any workflow graph. ${RETURNS_JOB}`,
    action: "enqueue_workflow:enqueue",
    parameters: { workflow: WORKFLOW },
    required: ["workflow"],
    submits: true,
  },
  {
    name: "validate_workflow",
    description: "List a workflow graph's problems. It runs nothing.",
    action: "create_workflow:validate",
    parameters: { workflow: WORKFLOW },
    required: ["workflow"],
  },
  {
    name: "get_node_info",
    description: "Get a node class's inputs and outputs, or search the classes by name.",
    action: "create_workflow:node_info",
    parameters: { node_type: text("A class name, or part of one.") },
    required: ["node_type"],
  },
  {
    name: "get_job",
    description: "Get the status and files of one of your jobs.",
    action: "queue:status",
    parameters: { prompt_id: text() },
    required: ["prompt_id"],
  },
  {
    name: "get_history",
    description: "List your finished jobs, with their status and files.",
    action: "get_history:list",
    parameters: {},
  },
  {
    name: "get_asset",
    description: "Get an asset with the workflow that made it.",
    action: "get_image:asset_metadata",
    parameters: { asset_id: text("From list_assets.") },
    required: ["asset_id"],
  },
  {
    name: "get_image_size",
    description: "Get a saved image's width and height.",
    action: "get_image:get",
    parameters: { filename: text("One of a job's files.") },
    required: ["filename"],
  },
  // Last: next to generate_image, a small model sends its `query` there in place of `prompt`.
  {
    name: "search_custom_nodes",
    description: "Search the public registry of custom node packs.",
    action: "search_custom_nodes:search",
    parameters: { query: text(), limit: integer(), page: integer() },
    required: ["query"],
  },
];

const FOR_PICTURES: DirectFunction[] = [
  {
    name: "search_nodes",
    description: "Find node classes by what they do. With no query, list all that can run here.",
    action: searchNodes,
    parameters: { query: text("A few words, such as: crop image.") },
  },
  {
    name: "list_input_images",
    description: "List the images in the input folder, which LoadImage can load, with their sizes.",
    action: listInputs,
    parameters: {},
  },
  {
    name: "get_image_size",
    description: "Get the width and height of an input or a saved image.",
    action: imageSize,
    parameters: { filename: text() },
    required: ["filename"],
  },
  {
    name: "get_image_pixels",
    description: "Read a few pixels of an input or a saved PNG as RGBA, to check what a graph really does.",
    action: imagePixels,
    parameters: { filename: text(), x: integer(), y: integer(), width: integer("1 to 8."), height: integer("1 to 8.") },
    required: ["filename", "x", "y"],
  },
  {
    name: "get_image_workflow",
    description: "Read the workflow graph that is embedded in an input or a saved PNG.",
    action: embeddedWorkflow,
    parameters: { filename: text() },
    required: ["filename"],
  },
];

/** For a picture suite. The ladder has no use for the added ones, and a small model's context no room. */
export const PICTURE_FUNCTIONS: DirectFunction[] = [
  ...FUNCTIONS.filter(({ name }) => !FOR_PICTURES.some((added) => added.name === name)),
  ...FOR_PICTURES,
];

const LINK = { type: "array", items: { anyOf: [text(), integer()] } };
const EDIT = {
  type: "object",
  properties: {
    node: text(),
    input: text(),
    value: { anyOf: [text(), number(), { type: "boolean" }, LINK] },
    class_type: text(),
    inputs: { type: "object" },
    remove: { type: "boolean" },
  },
  required: ["node"],
};

function findFunction(wanted: string): DirectFunction {
  return PICTURE_FUNCTIONS.find(({ name }) => name === wanted) as DirectFunction;
}

/** A brief or a workflow has these inputs, and models copy them. At 1, denoise and batch_size ask for nothing. */
function mendSampling({ sampler_name, denoise, batch_size, ...rest }: Args): Args {
  const unusual = Object.entries({ denoise, batch_size }).filter(([, value]) => Number(value ?? 1) !== 1);
  return { sampler: sampler_name, ...rest, ...Object.fromEntries(unusual) };
}

/**
 * For a suite whose workflows are too long to write out again. It loads no files, and leaves a small model room. The
 * simplest function is first, where a small model looks.
 */
export const EDITING_FUNCTIONS: DirectFunction[] = [
  {
    ...findFunction("generate_image"),
    description: `Render one new picture from a text prompt, with no workflow. ${RETURNS_JOB}`,
    parameters: {
      prompt: text(),
      negative_prompt: text(),
      checkpoint: text(),
      seed: integer(),
      width: integer(),
      height: integer(),
      steps: integer(),
      cfg: number(),
      sampler: text(),
      scheduler: text(),
    },
    required: ["prompt", "negative_prompt", "seed", "width", "height", "steps", "cfg", "sampler", "scheduler"],
    mend: mendSampling,
  },
  {
    name: "edit_workflow",
    description: `${EDIT_SUMMARY} ${RETURNS_JOB}`,
    action: editWorkflow,
    parameters: { workflow: text(WORKFLOW_HELP), edits: { type: "array", description: EDITS_HELP, items: EDIT } },
    required: ["edits"],
    submits: true,
  },
  { ...findFunction("run_workflow"), description: `Run a new workflow graph, written out in full. ${RETURNS_JOB}` },
  {
    name: "create_workflow",
    description: "Get an example of a workflow graph. It runs nothing.",
    action: "create_workflow:create",
    parameters: { template: { type: "string", enum: ["txt2img"] } },
    required: ["template"],
  },
  ...["get_node_info", "get_image_size", "get_image_pixels", "search_nodes"].map(findFunction),
];
