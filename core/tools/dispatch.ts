import { isObject, MAX_NESTING, nestsTooDeep, tryJson } from "../record/json.ts";
import { matches } from "../record/profile.ts";
import type { Call, Evidence } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { MAX_RESULT_CHARS, ROUTER, type Surface, type ToolResult, type ToolSession } from "./surface.ts";

const MAX_REACHED_NAME = 64;
const TOO_DEEP = `nests deeper than ${MAX_NESTING} levels`;

/** What a model's call reaches for, and how to carry it out. */
interface Dispatch extends Pick<Call, "tool" | "action" | "assetId" | "repairs"> {
  run(session: ToolSession): Promise<ToolResult>;
}

function readName(value: unknown): string | null {
  return typeof value === "string" && value ? cut(value, MAX_REACHED_NAME) : null;
}

function refuse(text: string): Dispatch["run"] {
  return async () => ({ ok: false, text });
}

/** Why the profile forbids a call to one of the surface's tools, if it does. */
function explainRefusal(surface: Surface, tool: string, args: Record<string, unknown>): string | undefined {
  const { allow, refuseArguments } = surface.info.profile;
  const actions = allow.flatMap((item) => (item.startsWith(`${tool}:`) ? [item.slice(tool.length + 1)] : []));
  if (!matches(allow, { tool, action: readName(args.action) })) {
    if (actions.length === 0) return `Refused: ${tool} is switched off on this machine. Use another tool.`;
    const choices = `Its "action" must be one of: ${actions.join(", ")}.`;
    return args.action === undefined
      ? `${tool} was called without an action. ${choices}\n\n${surface.descriptions[tool]}`
      : `Refused: ${tool} has no such action on this machine. ${choices}`;
  }
  const argument = refuseArguments.find((name) => name in args);
  return argument && `Refused: the argument ${argument} touches this machine's files. Call ${tool} without it.`;
}

function reach(tool: string | null, args: Record<string, unknown>, run: Dispatch["run"]): Dispatch {
  return { tool: readName(tool), action: readName(args.action), assetId: readName(args.asset_id), repairs: [], run };
}

/** A call to one of the tools, which runs only if the profile allows it, and whose result is bounded. */
function reachGuarded(surface: Surface, tool: string, args: Record<string, unknown>, run: Dispatch["run"]): Dispatch {
  const refusal = Object.hasOwn(surface.descriptions, tool) ? explainRefusal(surface, tool, args) : undefined;
  if (refusal) return reach(tool, args, refuse(refusal));
  return reach(tool, args, async (session) => {
    const result = await run(session);
    // An error may repeat the tool's description, which is never cut.
    const extra = result.ok ? 0 : String(surface.descriptions[tool] ?? "").length;
    return { ...result, text: cut(result.text, MAX_RESULT_CHARS + extra) };
  });
}

function throughRouter(surface: Surface, given: Record<string, unknown>): Dispatch {
  const tool = given.name ?? given.tool_name;
  const sent = given.args ?? given.arguments ?? given.parameters ?? {};
  const args = typeof sent === "string" ? tryJson(sent.trim() || "{}") : sent;
  const usage = `Call ${ROUTER.call} with {"name": TOOL, "args": {...}}. ${ROUTER.list} names the tools.`;
  if (typeof tool !== "string" || !tool) return reach(null, {}, refuse(`The tool's name is missing. ${usage}`));
  if (!isObject(args)) {
    const flaw = typeof sent === "string" && nestsTooDeep(sent) ? TOO_DEEP : "is not a JSON object";
    return reach(tool, {}, refuse(`args ${flaw}. ${usage}`));
  }
  const repairs = typeof sent === "string" ? ["args decoded from a string"] : [];
  if (tool !== ROUTER.call && surface.tools.some(({ name }) => name === tool))
    return { ...dispatch(surface, tool, args), repairs };
  // Only what was checked is sent on. For a name outside the catalog, the router says what it knows, and runs nothing.
  const run: Dispatch["run"] = Object.hasOwn(surface.descriptions, tool)
    ? (session) => session.call(ROUTER.call, { name: tool, args })
    : async (session) => ({ ...(await session.call(ROUTER.describe, { name: tool })), ok: false });
  return { ...reachGuarded(surface, tool, args, run), repairs };
}

export function dispatch(surface: Surface, name: string, args: Record<string, unknown>): Dispatch {
  const routed = surface.catalog !== null;
  if (!surface.tools.some((tool) => tool.name === name)) {
    const hint = routed
      ? `Run a tool from ${ROUTER.list} through ${ROUTER.call}, as {"name": TOOL, "args": {...}}.`
      : surface.hint;
    const lack = `There is no function called ${readName(name)}.`;
    return reach(name, args, refuse([lack, hint].filter(Boolean).join(" ")));
  }
  const run: Dispatch["run"] = (session) => session.call(name, args);
  // A workspace's functions stand beside a router's.
  if (!routed || !Object.values(ROUTER).includes(name)) return reachGuarded(surface, name, args, run);
  return name === ROUTER.call ? throughRouter(surface, args) : reach(null, {}, run);
}

/** Assets are the tools' own names for a job's images, so only their results can tell which job each is from. */
export function assetsIn(text: string): Evidence["assets"] {
  const walk = (value: unknown): Evidence["assets"] => {
    if (typeof value !== "object" || value === null) return [];
    const [id, job] = isObject(value) ? [readName(value.asset_id), readName(value.prompt_id)] : [];
    return [...(id && job ? [{ id, job }] : []), ...Object.values(value).flatMap(walk)];
  };
  return text.includes("asset_id") ? walk(tryJson(text)) : [];
}
