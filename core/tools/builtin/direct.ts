import { describeIssues, isObject } from "../../record/json.ts";
import type { ToolSpec } from "../../record/schema.ts";
import { arenaVersion } from "../../system/package.ts";
import type { Move } from "../../tasks/moves.ts";
import { isPictureSuite, type Suite } from "../../tasks/suite.ts";
import { profileFor, type Roles, withEditing } from "../roles.ts";
import { type Args, createSurface, plainToolText, type Surface, type ToolResult } from "../surface.ts";
import { type Action, createToolContext, isFailedCall, type ToolContext, ToolFailure, withoutNulls } from "./action.ts";
import { type DirectFunction, EDITING_FUNCTIONS, FUNCTIONS, PICTURE_FUNCTIONS } from "./functions.ts";
import { TOOLS } from "./tools.ts";

const ROLES: Omit<Roles, "allow"> = {
  capabilities: {
    stats: ["get_system_stats"],
    models: ["list_local_models"],
    packs: ["search_custom_nodes"],
    queue: ["get_queue"],
    render: ["generate_image", "regenerate_asset"],
    graph: ["run_workflow"],
    upload: ["stage_image"],
    metadata: ["get_image_workflow"],
  },
  helpers: [
    ...["get_system_stats", "list_local_models", "get_queue", "get_job", "get_history"],
    ...["list_assets", "get_asset", "get_image_size", "create_workflow", "validate_workflow", "get_node_info"],
    ...["search_nodes", "list_input_images", "get_image_pixels"],
  ],
  moves: { regenerate: "regenerate_asset", stage: "stage_image" },
  refuseArguments: [],
};

function toToolSpec({ name, description, parameters, required }: DirectFunction): ToolSpec {
  return { name, description, parameters: { type: "object", properties: parameters, required } };
}

function describeUsage({ name, parameters, required = [] }: DirectFunction): string {
  const listed = Object.entries(parameters).map(([parameter, { type, enum: choices }]) => {
    const kind = choices?.join(" or ") ?? type;
    return `${parameter} (${kind}${required.includes(parameter) ? ", required" : ""})`;
  });
  return `${name} takes ${listed.join(", ") || "no arguments"}. Call it again.`;
}

function findAction(pattern: DirectFunction["action"]): Action {
  if (typeof pattern !== "string") return pattern;
  const [tool = "", action = ""] = pattern.split(":");
  return TOOLS.get(tool)?.actions[action] as Action;
}

/** A function's arguments as its action takes them. */
function nested({ nestsIn, required = [] }: DirectFunction, args: Args): Args {
  if (!nestsIn) return args;
  const optional = Object.entries(args).filter(([name]) => !required.includes(name));
  return { ...args, [nestsIn]: Object.fromEntries(optional) };
}

function translate({ tool, args: { action, ...args } }: Move): Move {
  const pattern = `${tool}:${action}`;
  const found = FUNCTIONS.find((item) => item.action === pattern);
  if (!found) return { tool, args };
  if (!found.nestsIn) return { tool: found.name, args };
  const { [found.nestsIn]: inner, ...outer } = args;
  return { tool: found.name, args: { ...outer, ...(isObject(inner) && inner) } };
}

/** Waits for the job that an action has submitted, and tells how it ended. */
async function finish(submitted: Args, context: ToolContext): Promise<Args> {
  const { prompt_id, outputs_dropped, edited, note } = submitted;
  await context.settle?.();
  const { status_str: status, error, files } = await findAction("queue:status").run({ prompt_id }, context);
  if (error) throw new ToolFailure(`The job ${prompt_id} failed: ${error}`);
  return { prompt_id, status, files, outputs_dropped, edited, note };
}

async function run(fn: DirectFunction, sent: Args, context: ToolContext): Promise<ToolResult> {
  const action = findAction(fn.action);
  const args = withoutNulls(sent);
  // Models that fill in every parameter leave the ones that they do not mean empty.
  const given = Object.entries((fn.mend ?? action.mend)?.(args) ?? args).filter(
    ([name, value]) => value !== "" || fn.required?.includes(name),
  );
  const known = given.filter(([name]) => Object.hasOwn(fn.parameters, name));
  const unknown = given.filter(([name]) => !Object.hasOwn(fn.parameters, name)).map(([name]) => name);
  // A job or a graph that ignored an argument would be the wrong one. A question loses nothing by it.
  if (unknown.length > 0 && (fn.submits || fn.nestsIn))
    return { ok: false, text: `There is no argument called ${unknown.join(" or ")}. ${describeUsage(fn)}` };
  const parsed = action.args.safeParse(nested(fn, Object.fromEntries(known)));
  if (!parsed.success)
    return { ok: false, text: `Bad arguments: ${describeIssues(parsed.error)}. ${describeUsage(fn)}` };
  const missing = fn.required?.filter((name) => parsed.data[name] === undefined) ?? [];
  if (missing.length > 0) return { ok: false, text: `Also give ${missing.join(", ")}. ${describeUsage(fn)}` };

  try {
    const result = await action.run(parsed.data, context);
    const shown = fn.submits ? await finish(result, context) : (fn.present?.(result) ?? result);
    return {
      ok: true,
      text: JSON.stringify({ ...shown, ignored_arguments: unknown.length > 0 ? unknown : undefined }),
    };
  } catch (error) {
    if (!isFailedCall(error)) throw error;
    const advice = error instanceof ToolFailure ? error.advice : {};
    const valid = await advice.valid?.().catch(() => "");
    return { ok: false, text: [error.message, valid].filter(Boolean).join("\n") };
  }
}

/** The built-in tools as plain functions, with no router before them. */
export async function directSurface(suite: Suite): Promise<Surface> {
  const functions = suite.editing ? EDITING_FUNCTIONS : isPictureSuite(suite) ? PICTURE_FUNCTIONS : FUNCTIONS;
  const names = functions.map(({ name }) => name);
  const offered = (tools: string[]): string[] => tools.filter((name) => names.includes(name));
  const capabilities = Object.fromEntries(
    Object.entries(ROLES.capabilities).map(([capability, tools]) => [capability, offered(tools)]),
  );
  const roles = { ...ROLES, capabilities, helpers: offered(ROLES.helpers), allow: names };
  const about = { name: "direct", version: arenaVersion(), profile: profileFor(withEditing(roles, suite), suite) };
  const surface = await createSurface(plainToolText(functions.map(toToolSpec)), about, async (environment) => {
    const context = createToolContext(environment, suite.editing);
    return {
      call: (name, args) => run(functions[names.indexOf(name)] as DirectFunction, args, context),
      close: async () => {},
    };
  });
  return { ...surface, translate, hint: `The functions are: ${names.join(", ")}.` };
}
