import { z } from "zod";
import { type ApiGraph, causesOf, PromptReply } from "../../comfy/client.ts";
import { slotsOf } from "../../comfy/inputs.ts";
import { freshSeed, img2img, txt2img } from "../../comfy/workflows.ts";
import { MAX_NESTING, nestsTooDeep, tryJson } from "../../record/json.ts";
import { action, choicesText, fitList, number, type Tool, type ToolContext, ToolFailure } from "./action.ts";
import { findAsset } from "./assets.ts";
import { nodeInfo, offeredClass } from "./nodes.ts";
import { validate } from "./validate.ts";

/** Models often send a nested object as JSON text. */
function object<T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> {
  return z.preprocess((value, context) => {
    if (typeof value !== "string") return value;
    if (nestsTooDeep(value)) context.addIssue(`nests deeper than ${MAX_NESTING} levels`);
    return tryJson(value) ?? value;
  }, schema);
}

const WORKFLOW = object(z.record(z.string(), z.unknown())).describe(
  'an API-format graph: {"ID": {"class_type": NAME, "inputs": {...}}}; a link is ["ID", OUTPUT_INDEX]',
);

const SAMPLING = {
  negative_prompt: z.string().optional(),
  checkpoint: z.string().optional().describe("file name; default: an installed one"),
  steps: number.optional().describe("default 20"),
  cfg: number.optional(),
  sampler: z.string().optional(),
  scheduler: z.string().optional(),
  seed: number.optional(),
};
const SIZE = {
  width: number.optional().describe("default 768"),
  height: number.optional().describe("default 768"),
  batch_size: number.optional(),
};

const MAX_ADVICE_CHARS = 4_000;

/** The choices of each input that a refusal blames. ComfyUI leaves a list of more than 20 out of its message. */
async function listValidChoices({ node_errors }: PromptReply, { comfy }: ToolContext): Promise<string> {
  const sentences = new Set<string>();
  const nodes = Object.values(node_errors);
  for (const class_type of new Set(nodes.map((node) => node.class_type ?? ""))) {
    const errors = nodes.flatMap((node) => (node.class_type === class_type ? node.errors : []));
    const nodeClass = await offeredClass(class_type, comfy);
    const slots = nodeClass ? slotsOf(nodeClass) : [];
    for (const name of errors.map(({ extra_info }) => String(extra_info?.input_name))) {
      const choices = slots.find((slot) => slot.name === name)?.choices?.map(String);
      if (choices) sentences.add(choicesText(`${name} values`, choices, `There is no valid ${name} yet.`));
    }
  }
  return fitList([...sentences], MAX_ADVICE_CHARS).join(" ");
}

/** ComfyUI reports a missing dynamic input by the last part of its name, which is not the name to send. */
function nameInFull({ node_errors }: PromptReply): void {
  for (const error of Object.values(node_errors).flatMap(({ errors }) => errors)) {
    const name = String(error.extra_info?.input_name);
    if (name.endsWith(`.${error.details}`)) error.details = name;
  }
}

export async function enqueue(prompt: unknown, context: ToolContext): Promise<Record<string, unknown>> {
  const { comfy } = context;
  const reply = await comfy.parse(await comfy.post("/prompt", { prompt }), PromptReply);
  nameInFull(reply);
  const causes = fitList(causesOf(reply));
  if (!reply.prompt_id) {
    const valid = (): Promise<string> => listValidChoices(reply, context);
    throw new ToolFailure(`The server refused the workflow: ${causes.join("; ")}`, { valid });
  }
  return {
    status: "enqueued",
    prompt_id: reply.prompt_id,
    outputs_dropped: causes.length > 0 ? causes : undefined,
    next: 'Not finished yet. Check with queue, action "status".',
  };
}

function override(workflow: ApiGraph, overrides: Record<string, unknown>): ApiGraph {
  const nodes = Object.values(workflow);
  for (const [name, value] of Object.entries({ seed: freshSeed(), ...overrides })) {
    const names = name === "seed" ? ["seed", "noise_seed"] : [name];
    const targets = nodes.flatMap((node) =>
      names.filter((input) => input in node.inputs).map((input) => ({ node, input })),
    );
    if (targets.length === 0 && name in overrides) {
      const inputs = nodes.flatMap((node) => Object.entries(node.inputs));
      const values = inputs.filter(([, given]) => !Array.isArray(given)).map(([input]) => input);
      const valid = async (): Promise<string> => choicesText("inputs", values);
      throw new ToolFailure(`The asset's workflow has no input called ${name}.`, { valid });
    }
    for (const { node, input } of targets) node.inputs[input] = value;
  }
  return workflow;
}

export const generate_image: Tool = {
  summary: "Start a text-to-image render, or render an asset again with changes.",
  actions: {
    image: action(
      "Queues one render and gives its prompt_id.",
      { prompt: z.string(), ...SIZE, ...SAMPLING },
      (args, context) => enqueue(txt2img({ ...args, checkpoint: args.checkpoint || context.checkpoint }), context),
    ),
    regenerate: action(
      "Queues an asset's workflow again with a new seed, and gives the new prompt_id.",
      {
        asset_id: z.string().describe("from get_image"),
        overrides: object(z.record(z.string(), z.unknown()))
          .default({})
          .describe("node inputs to change, such as steps or cfg"),
      },
      async ({ asset_id, overrides }, context) => ({
        ...(await enqueue(override((await findAsset(asset_id, context)).workflow, overrides), context)),
        source_asset_id: asset_id,
        overrides_applied: overrides,
      }),
    ),
  },
};

export const enqueue_workflow: Tool = {
  summary: "Run a whole workflow graph: for image-to-image, several outputs, or any other graph.",
  actions: {
    enqueue: action(
      "Queues the graph as it is and gives its prompt_id.",
      { workflow: WORKFLOW },
      async ({ workflow }, context) => {
        context.drafts?.keep(workflow);
        const job = await enqueue(workflow, context);
        context.drafts?.noteJob(job.prompt_id, workflow);
        return job;
      },
    ),
  },
};

const TemplateParams = z.strictObject({
  positive_prompt: z.string().optional(),
  prompt: z.string().optional(),
  image_path: z.string().optional(),
  denoise: number.optional(),
  ...SIZE,
  ...SAMPLING,
});

/** A note goes where ComfyUI's own format keeps a node's title, so the graph can still be sent as it is. */
function withSizeNote(graph: ApiGraph): Record<string, unknown> {
  const note = "img2img ignores width and height: the result has this image's size. To change it, add an ImageScale.";
  const noted = Object.entries(graph).map(([id, node]) => [
    id,
    node.class_type === "LoadImage" ? { ...node, _meta: { note } } : node,
  ]);
  return Object.fromEntries(noted);
}

export const create_workflow: Tool = {
  summary: "Get a workflow graph from a template, check a graph, or look up a node class. Runs nothing.",
  actions: {
    create: action(
      "Gives a graph to edit and pass to enqueue_workflow.",
      {
        template: z.enum(["txt2img", "img2img"]).describe("txt2img or img2img"),
        params: object(TemplateParams)
          .default({})
          .describe(
            "positive_prompt, negative_prompt, checkpoint, steps, cfg, seed; txt2img: width, height; img2img: image_path (a staged name), denoise",
          ),
      },
      async ({ template, params }, context) => {
        const settings = {
          ...params,
          checkpoint: params.checkpoint || context.checkpoint,
          prompt: params.positive_prompt ?? params.prompt ?? "",
        };
        if (template === "txt2img") return txt2img(settings);
        const graph = img2img({ ...settings, image: params.image_path ?? "" });
        return params.width || params.height ? withSizeNote(graph) : graph;
      },
    ),
    validate: action("Gives the graph's problems.", { workflow: WORKFLOW }, async ({ workflow }, { comfy }) => {
      const { valid, problems, warnings } = await validate(workflow, comfy);
      return { valid, problems: fitList(problems), warnings: warnings && fitList(warnings, MAX_ADVICE_CHARS) };
    }),
    node_info: action(
      "Gives a node class's inputs and outputs, or the classes whose names contain the text.",
      { node_type: z.string().min(1).describe("a class name, or part of one") },
      ({ node_type }, { comfy }) => nodeInfo(node_type, comfy),
    ),
  },
};
