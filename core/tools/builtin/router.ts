import { describeIssues } from "../../record/json.ts";
import type { ToolSpec } from "../../record/schema.ts";
import { arenaVersion } from "../../system/package.ts";
import type { Suite } from "../../tasks/suite.ts";
import { ARENA_ROLES, profileFor, withEditing } from "../roles.ts";
import { type Args, createSurface, ROUTER, type Surface, type ToolResult } from "../surface.ts";
import { createToolContext, isFailedCall, type Tool, type ToolContext, ToolFailure, withoutNulls } from "./action.ts";
import { edit_workflow } from "./edit.ts";
import { TOOLS } from "./tools.ts";

// Every word here and in the tools' help is tool text: a change to it starts a new cohort.

const INSTRUCTIONS = `You have only three functions. Start with ${ROUTER.list}, read a tool with ${ROUTER.describe}, and run it with ${ROUTER.call}.`;

const NAME = { type: "string", description: `A tool's name from ${ROUTER.list}.` };
const SPECS: ToolSpec[] = [
  {
    name: ROUTER.list,
    description: "List the ComfyUI tools. Call this first.",
    // Some providers refuse a function without properties.
    parameters: {
      type: "object",
      properties: { search: { type: "string", description: "Optional; leave it out to see all." } },
    },
  },
  {
    name: ROUTER.describe,
    description: "Show one tool's actions and their arguments.",
    parameters: { type: "object", properties: { name: NAME }, required: ["name"] },
  },
  {
    name: ROUTER.call,
    description: "Run one tool.",
    parameters: {
      type: "object",
      properties: {
        name: NAME,
        args: { type: "object", description: "The tool's \"action\", and that action's arguments." },
      },
      required: ["name", "args"],
    },
  },
];

function describe(name: string, tool: Tool): string {
  const actions = Object.entries(tool.actions).flatMap(([actionName, { help, args }]) => [
    `action "${actionName}": ${help}`,
    ...Object.entries(args.shape).map(([argument, schema]) => {
      const required = schema.safeParse(undefined).success ? "" : " (required)";
      return `  ${argument}${required}${schema.description ? `: ${schema.description}` : ""}`;
    }),
  ]);
  const usage = `Run with ${ROUTER.call}: {"name": "${name}", "args": {"action": ACTION, ...arguments}}`;
  return [`${name}: ${tool.summary}`, ...actions, usage].join("\n");
}

function catalog(tools: Map<string, Tool>, search = ""): string {
  const lines = [...tools].map(
    ([name, tool]) => `- ${name}: ${tool.summary} Actions: ${Object.keys(tool.actions).join(", ")}.`,
  );
  const found = lines.filter((line) => line.toLowerCase().includes(search.toLowerCase()));
  return [
    ...(found.length > 0 ? found : lines),
    // Ollama drops a call to a function that it was not given, and the model never learns why.
    `These tools cannot be called directly. Read one's arguments with ${ROUTER.describe}, then run it with ` +
      `{"name": "${ROUTER.call}", "arguments": {"name": TOOL, "args": {"action": ACTION}}}`,
  ].join("\n");
}

async function run(name: string, tool: Tool, given: Args, context: ToolContext): Promise<ToolResult> {
  const { action: actionName, ...sent } = given;
  const action = tool.actions[String(actionName)];
  const rest = action?.mend?.(withoutNulls(sent)) ?? sent;
  const parsed = action?.args.safeParse(withoutNulls(rest));
  if (!action || !parsed?.success) {
    return {
      ok: false,
      text: `Bad arguments. ${parsed?.error ? describeIssues(parsed.error) : ""}\n${describe(name, tool)}`,
    };
  }
  const ignored = Object.keys(rest).filter((argument) => !(argument in action.args.shape));
  try {
    const result = await action.run(parsed.data, context);
    // A graph is passed on whole, so nothing can be added to it: it is not made with an argument unread.
    if (actionName === "create" && ignored.length > 0)
      throw new ToolFailure(`Put ${ignored.join(", ")} inside params.`);
    return {
      ok: true,
      text: JSON.stringify({ ...result, ignored_arguments: ignored.length > 0 ? ignored : undefined }),
    };
  } catch (error) {
    if (!isFailedCall(error)) throw error;
    const hint = error instanceof ToolFailure ? error.advice.hint : undefined;
    return { ok: false, text: [error.message, hint].filter(Boolean).join(" ") };
  }
}

/** Answers a call to one of the three functions. */
async function route(tools: Map<string, Tool>, name: string, args: Args, context: ToolContext): Promise<ToolResult> {
  if (name === ROUTER.list)
    return { ok: true, text: catalog(tools, typeof args.search === "string" ? args.search : "") };
  const toolName = [args.name, args.tool_name].find((item) => typeof item === "string") ?? "";
  const tool = tools.get(toolName);
  const own = SPECS.find((spec) => spec.name === toolName);
  if (own) return { ok: true, text: `${own.name} is a function that you call directly. ${own.description}` };
  if (!tool) return { ok: false, text: `There is no such tool. "name" must be one of these tools:\n${catalog(tools)}` };
  if (name === ROUTER.describe) return { ok: true, text: describe(toolName, tool) };
  return run(toolName, tool, args.args as Args, context);
}

export function builtinSurface(suite: Suite): Promise<Surface> {
  const tools = suite.editing ? new Map([["edit_workflow", edit_workflow], ...TOOLS]) : TOOLS;
  const descriptions = Object.fromEntries([...tools].map(([name, tool]) => [name, describe(name, tool)]));
  const allow = [...tools].flatMap(([name, tool]) => Object.keys(tool.actions).map((action) => `${name}:${action}`));
  const text = { tools: SPECS, instructions: INSTRUCTIONS, catalog: catalog(tools), descriptions };
  const profile = profileFor(withEditing({ ...ARENA_ROLES, allow, refuseArguments: [] }, suite), suite);
  return createSurface(text, { name: "builtin", version: arenaVersion(), profile }, async (environment) => {
    const context = createToolContext(environment, suite.editing);
    return { call: (name, args) => route(tools, name, args, context), close: async () => {} };
  });
}
