import { z } from "zod";
import { choicesOf, inputSpecs } from "../../comfy/classes.ts";
import { ApiGraph, causesOf, NodeClass, PromptReply } from "../../comfy/client.ts";
import { freshSeed, img2img, txt2img } from "../../comfy/workflows.ts";
import { isObject, tryJson } from "../../record/json.ts";
import { action, choicesText, number, type Tool, type ToolContext, ToolFailure } from "./action.ts";
import { findAsset } from "./assets.ts";

/** Models often send a nested object as JSON text. */
function object<T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> {
  return z.preprocess((value) => (typeof value === "string" ? (tryJson(value) ?? value) : value), schema);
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

const Classes = z.record(z.string(), NodeClass);

/** The choices of each input that a refusal blames. ComfyUI leaves a list of more than 20 out of its message. */
async function choicesFor({ node_errors }: PromptReply, { comfy }: ToolContext): Promise<string> {
  const sentences = new Set<string>();
  for (const { class_type = "", errors } of Object.values(node_errors)) {
    const [nodeClass] = Object.values(await comfy.get(`/object_info/${encodeURIComponent(class_type)}`, Classes));
    for (const name of errors.map(({ extra_info }) => String(extra_info?.input_name))) {
      const choices = nodeClass && choicesOf(inputSpecs(nodeClass)[name]);
      if (choices) sentences.add(choicesText(`${name} values`, choices, `There is no valid ${name} yet.`));
    }
  }
  return [...sentences].join(" ");
}

async function enqueue(prompt: unknown, context: ToolContext): Promise<Record<string, unknown>> {
  const { comfy } = context;
  const reply = await comfy.parse(await comfy.post("/prompt", { prompt }), PromptReply);
  const causes = causesOf(reply);
  if (!reply.prompt_id) {
    const valid = (): Promise<string> => choicesFor(reply, context);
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
      ({ workflow }, context) => enqueue(workflow, context),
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

function describeInput(spec: unknown[]): unknown {
  const choices = choicesOf(spec);
  if (choices) return choices.slice(0, 30);
  return isObject(spec[1]) && "default" in spec[1] ? `${spec[0]}, e.g. ${spec[1].default}` : spec[0];
}

function problemsOf(graph: ApiGraph, classes: Record<string, NodeClass>): string[] {
  const classOf = (id: unknown): NodeClass | undefined =>
    new Map(Object.entries(classes)).get(graph[String(id)]?.class_type ?? "");
  const problemWith = (className: string, name: string, spec: unknown[], value: unknown): string | undefined => {
    if (value === undefined) return `${name} is missing`;
    if (Array.isArray(value)) {
      const isLinked = typeof value[0] === "string" && classOf(value[0])?.output[value[1]] === spec[0];
      return isLinked ? undefined : `${name} needs a link to an output of type ${spec[0]}`;
    }
    const choices = className === "LoadImage" ? undefined : choicesOf(spec);
    return choices && !choices.includes(String(value)) ? `${name} must be one of ${choices.slice(0, 30)}` : undefined;
  };

  const problems: string[] = [];
  for (const [id, { class_type, inputs }] of Object.entries(graph)) {
    const nodeClass = classOf(id);
    if (!nodeClass) problems.push(`node ${id}: there is no class ${class_type}`);
    for (const [name, spec] of Object.entries(nodeClass?.input.required ?? {})) {
      const problem = problemWith(class_type, name, spec, inputs[name]);
      if (problem) problems.push(`node ${id}: ${problem}`);
    }
  }
  const savesAnImage = Object.keys(graph).some((id) => classOf(id)?.output_node);
  return savesAnImage ? problems : [...problems, "no node saves an image"];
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
        return template === "txt2img" ? txt2img(settings) : img2img({ ...settings, image: params.image_path ?? "" });
      },
    ),
    validate: action("Gives the graph's problems.", { workflow: WORKFLOW }, async ({ workflow }, { comfy }) => {
      const graph = ApiGraph.safeParse(workflow).data;
      const problems = graph
        ? problemsOf(graph, await comfy.get("/object_info", Classes))
        : ["every node needs class_type and inputs"];
      return { valid: problems.length === 0, problems };
    }),
    node_info: action(
      "Gives a node class's inputs and outputs, or the classes whose names contain the text.",
      { node_type: z.string().min(1).describe("a class name, or part of one") },
      async ({ node_type }, { comfy }) => {
        const [found] = Object.values(await comfy.get(`/object_info/${encodeURIComponent(node_type)}`, Classes));
        if (found) {
          const inputs = Object.entries(inputSpecs(found)).map(([name, spec]) => [name, describeInput(spec)]);
          return { class_type: node_type, inputs: Object.fromEntries(inputs), outputs: found.output };
        }
        const wanted = node_type.toLowerCase().replace(/[^a-z0-9]/g, "");
        const names = Object.entries(await comfy.get("/object_info", Classes))
          .filter(([name, { display_name }]) =>
            `${name}|${display_name}`.toLowerCase().replaceAll(" ", "").includes(wanted),
          )
          .map(([name]) => name);
        if (names.length === 0) throw new ToolFailure("No node class has that in its name. Try a shorter part of it.");
        return { classes: names.slice(0, 30) };
      },
    ),
  },
};
