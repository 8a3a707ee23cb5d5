import { txt2img } from "../../core/comfy/workflows.ts";
import { isObject } from "../../core/record/json.ts";
import type { Capability } from "../../core/tasks/suite.ts";
import { mendSchema } from "../../core/tools/mend-schema.ts";
import type { Surface } from "../../core/tools/surface.ts";

// The calls with which `doctor` tries a tool server: the profile's `tryWith`, or else a guess from a tool's schema.

type Args = Record<string, unknown>;

export const PICTURE = { prompt: "a paper lantern over a canal", width: 512, height: 512 };
export const GRAPH_FILE = "workflow.json";
export const RENDERING: Capability[] = ["graph", "render"];

const PROMPT_ARGUMENT = /^(prompt|positive(_?prompt)?|text|description)$/i;
const GRAPH_ARGUMENT = /^(api_?)?(workflow|graph|prompt)(_?(json|api|data))?$/i;
const GRAPH_FILE_ARGUMENT = /workflow|graph|^(file_?)?path$/i;
const CHECKPOINT_ARGUMENT = /^(checkpoint|ckpt)(_?name)?$/i;

export interface Trial {
  /** As the profile's capabilities have it. */
  pattern: string;
  tool: string;
  /** With placeholders. Undefined where they cannot be guessed. */
  args: Args | undefined;
  renders: boolean;
}

/** What each placeholder stands for. */
export function trialValues(checkpoint: string): Args & { "{graphText}": string } {
  const graph = txt2img({ ...PICTURE, checkpoint, steps: 2 });
  return {
    "{graph}": graph,
    "{graphText}": JSON.stringify(graph),
    "{graphFile}": GRAPH_FILE,
    "{prompt}": PICTURE.prompt,
    "{checkpoint}": checkpoint,
  };
}

export function fillArguments(args: Args, values: Args): Args {
  return JSON.parse(JSON.stringify(args), (_key, item) =>
    typeof item === "string" && Object.hasOwn(values, item) ? values[item] : item,
  );
}

function takes(schema: unknown, type: string): boolean {
  if (!isObject(schema)) return false;
  return [schema.type].flat().includes(type) || [schema.anyOf, schema.oneOf].flat().some((one) => takes(one, type));
}

function guessPrompt(properties: Args): Args | undefined {
  const names = Object.keys(properties);
  const prompt = names.find((name) => PROMPT_ARGUMENT.test(name) && !takes(properties[name], "object"));
  if (!prompt) return undefined;
  const checkpoint = names.find((name) => CHECKPOINT_ARGUMENT.test(name));
  const { width, height } = PICTURE;
  return {
    [prompt]: "{prompt}",
    ...(checkpoint && { [checkpoint]: "{checkpoint}" }),
    ...("width" in properties && "height" in properties && { width, height }),
  };
}

function guessGraph(properties: Args, pathArguments: string[]): Args | undefined {
  const names = Object.keys(properties);
  const inline = names.find((name) => GRAPH_ARGUMENT.test(name) && !pathArguments.includes(name));
  if (inline) {
    const isText = takes(properties[inline], "string") && !takes(properties[inline], "object");
    return { [inline]: isText ? "{graphText}" : "{graph}" };
  }
  const file = names.find((name) => GRAPH_FILE_ARGUMENT.test(name) && pathArguments.includes(name));
  return file ? { [file]: "{graphFile}" } : undefined;
}

function planTrial({ server, tools, info }: Surface, pattern: string): Trial {
  const { allow, workspace } = info.profile;
  const allowed = allow.find((item) => item === pattern || item.startsWith(`${pattern}:`)) ?? pattern;
  const [tool = "", action] = allowed.split(":");
  const serves = (capability: Capability): boolean => server?.capabilities[capability]?.includes(pattern) ?? false;
  const renders = RENDERING.some(serves);
  const given = server?.tryWith?.[pattern];
  if (given) return { pattern, tool, renders, args: { ...(action && { action }), ...given } };

  // Behind a router there is no schema, so only a tool that needs no argument can be guessed.
  const schema = mendSchema(tools.find(({ name }) => name === tool)?.parameters ?? {});
  const { properties, required = [] } = schema as { properties: Args; required?: string[] };
  const guess = renders
    ? (serves("render") && guessPrompt(properties)) || guessGraph(properties, workspace?.pathArguments ?? [])
    : {};
  const args = guess && { ...(action && { action }), ...guess };
  return { pattern, tool, renders, args: args && required.every((name) => name in args) ? args : undefined };
}

/** One trial for each tool that the profile gives any of these capabilities. */
export function planTrials(surface: Surface, capabilities: Capability[]): Trial[] {
  const patterns = capabilities.flatMap((capability) => surface.server?.capabilities[capability] ?? []);
  return [...new Set(patterns)].map((pattern) => planTrial(surface, pattern));
}
