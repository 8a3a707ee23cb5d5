import { isObject, tryJson } from "../record/json.ts";
import { cut, oneLine } from "../record/text.ts";
import type { Cohort } from "./trial.ts";

/** A record keeps this much of the name that a model reached for. */
const MAX_REACHED_NAME = 64;
const ROUTED_SURFACES = ["builtin", "comfyui-mcp"];
/** A cohort's descriptions are those of the tools behind its router, so these are in none. */
const ROUTER_FUNCTIONS = new Map([
  ["list_tools", "lists the tools"],
  ["describe_tool", "shows how to use a tool"],
  ["call_tool", "runs a tool"],
]);

/** A tool that is shown as a plain function is described by its text, and then its parameters as a line of JSON. */
function isPlainFunction(description: string): boolean {
  const start = description.lastIndexOf("\n");
  return description[start - 1] === "\n" && isObject(tryJson(description.slice(start + 1)));
}

function hasRouter({ surface }: Cohort, descriptions: Map<string, string>): boolean {
  const isBehindOne = (description: string): boolean =>
    description.includes("call_tool") || !isPlainFunction(description);
  return ROUTED_SURFACES.includes(surface) || [...descriptions.values()].some(isBehindOne);
}

/** What models were told of a tool, or else what is known of it. Null only for a name that they made up. */
export function describeTool(tool: string, descriptions: Record<string, string>, cohort: Cohort): string | null {
  const known = new Map(Object.entries(descriptions));
  const name = known.has(tool) ? tool : [...known.keys()].find((own) => oneLine(cut(own, MAX_REACHED_NAME)) === tool);
  if (name !== undefined) return known.get(name) ?? "";
  if (cohort.kind === "imported") return "An imported result holds no descriptions of its tools.";
  const job = ROUTER_FUNCTIONS.get(tool);
  if (!job || !hasRouter(cohort, known)) return null;
  return `${tool} is the router's own function, which ${job}. It is called directly, and the models gave its name where a tool's belongs.`;
}
