import { keyOf, nestsTooDeep } from "../record/json.ts";
import type { Call, SurfaceInfo, ToolSpec } from "../record/schema.ts";
import type { Move } from "../tasks/moves.ts";
import { ARENA_ROLES, type Roles } from "./roles.ts";

export const MAX_RESULT_CHARS = 24_000;

/** A call's arguments, or the fields of its result. */
export type Args = Record<string, unknown>;

export type ToolResult = Pick<Call, "ok" | "text" | "checkpointsInFiles">;

/** Where one attempt's tools work: its witness. */
export interface ToolEnvironment {
  url: string;
  registryUrl: string;
  checkpoint: string;
  /** The texts that are attached to the task's message, by file name. */
  texts?: Record<string, string>;
  /** The attempt's folder, for a surface with a workspace. */
  folder?: string;
  /** Waits for the attempt's jobs to end. Only tools in this process can ask. */
  settle?(): Promise<void>;
}

export interface ToolSession {
  /** A failure of the tool is a result. A failure of the tool server is a ToolServerFailure. */
  call(name: string, args: Args): Promise<ToolResult>;
  /** The end of the tool server's standard error, so far. */
  stderr?(): string;
  close(): Promise<void>;
}

export interface ToolText {
  tools: ToolSpec[];
  /** What the server tells every client at the start. */
  instructions: string;
  /** What `list_tools` answers, where the tools stand behind a router. */
  catalog: string | null;
  descriptions: Record<string, string>;
}

export interface Surface extends ToolText {
  info: SurfaceInfo;
  /** How a script's move, which names one of the ten tools and an action, is made here, if in another way. */
  translate?(move: Move): Move;
  /** What to tell a model that calls a function that does not exist. */
  hint?: string;
  /** Of a surface that is an MCP server: where its profile is at odds with it, and what that says its tools can do. */
  server?: { problems: string[] } & Pick<Roles, "capabilities" | "tryWith">;
  /** A session that shares no state with any other. */
  open(environment: ToolEnvironment): Promise<ToolSession>;
}

export const ROUTER = { list: "list_tools", describe: "describe_tool", call: "call_tool" };

/** The oracle's solutions are written in the ten tools that the built-in surfaces and comfyui-mcp share. */
export function canOraclePlay({ translate, descriptions }: Surface): boolean {
  return translate !== undefined || ARENA_ROLES.helpers.every((tool) => tool in descriptions);
}

/** The text of tools that are shown as plain functions, with no router before them. */
export function plainToolText(tools: ToolSpec[], instructions = ""): ToolText {
  const descriptions = tools.map((tool) => [tool.name, `${tool.description}\n\n${JSON.stringify(tool.parameters)}`]);
  return { tools, instructions, catalog: null, descriptions: Object.fromEntries(descriptions) };
}

/** What is left of a document's limit on nesting, where a signed record holds a function's parameters. */
const MAX_SCHEMA_NESTING = 24;

function storable(tool: ToolSpec): NonNullable<SurfaceInfo["tools"]>[number] {
  const json = JSON.stringify(tool.parameters);
  return nestsTooDeep(json, MAX_SCHEMA_NESTING) ? { ...tool, parameters: json } : tool;
}

export async function createSurface(
  text: ToolText,
  about: Pick<SurfaceInfo, "name" | "version" | "profile">,
  open: Surface["open"],
): Promise<Surface> {
  const { descriptions } = text;
  const tools = text.tools.map(storable);
  return { ...text, open, info: { ...about, toolTextHash: await keyOf(text), descriptions, tools } };
}
