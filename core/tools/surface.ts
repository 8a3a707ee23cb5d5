import { keyOf } from "../record/json.ts";
import type { SurfaceInfo } from "../record/schema.ts";

/** A function as a model is shown it. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface ToolResult {
  ok: boolean;
  text: string;
}

/** Where one attempt's tools work: its witness. */
export interface ToolEnvironment {
  url: string;
  registryUrl: string;
  checkpoint: string;
}

export interface ToolSession {
  /** A failure of the tool is a result. A failure of the tool server is an Outage. */
  call(name: string, args: Record<string, unknown>): Promise<ToolResult>;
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
  /** A session that shares no state with any other. */
  open(environment: ToolEnvironment): Promise<ToolSession>;
}

export const ROUTER = { list: "list_tools", describe: "describe_tool", call: "call_tool" };

export async function createSurface(
  text: ToolText,
  about: Pick<SurfaceInfo, "name" | "version" | "profile">,
  open: Surface["open"],
): Promise<Surface> {
  return { ...text, open, info: { ...about, toolTextHash: await keyOf(text), descriptions: text.descriptions } };
}
