import { jsonBytes, MAX_TOOL_TEXT_BYTES } from "../record/fit.ts";
import type { ToolSpec } from "../record/schema.ts";
import type { Suite } from "../scenarios/suite.ts";
import { SetupError } from "../system/errors.ts";
import { type McpSession, openMcpSession } from "./mcp-session.ts";
import { launchOf, type ServerProfile } from "./profile.ts";
import { profileFor } from "./roles.ts";
import { createSurface, plainToolText, ROUTER, type Surface, type ToolEnvironment, type ToolText } from "./surface.ts";

async function readToolText(session: McpSession, routed: boolean): Promise<ToolText> {
  const tools: ToolSpec[] = [];
  let cursor: string | undefined;
  do {
    const page = await session.client.listTools({ cursor });
    tools.push(
      ...page.tools.map(({ name, description = "", inputSchema }) => ({ name, description, parameters: inputSchema })),
    );
    cursor = page.nextCursor;
  } while (cursor && jsonBytes(tools) <= MAX_TOOL_TEXT_BYTES);
  const instructions = session.client.getInstructions() ?? "";
  if (!routed) return plainToolText(tools, instructions);

  const routerNames = Object.values(ROUTER);
  if (tools.length !== routerNames.length || !tools.every((tool) => routerNames.includes(tool.name))) {
    throw new SetupError(
      `The profile says "router": true, but the server's tools are not just ${routerNames.join(", ")}.`,
    );
  }
  const catalog = (await session.call(ROUTER.list, {})).text;
  const descriptions: Record<string, string> = {};
  for (const [, name = ""] of catalog.matchAll(/^- ([\w.-]+):/gm)) {
    descriptions[name] = (await session.call(ROUTER.describe, { name })).text;
  }
  return { tools, instructions, catalog, descriptions };
}

/** Starts the server once, in `probe`, to read its tool text and version. Every attempt then starts its own. */
export async function mcpSurface(server: ServerProfile, suite: Suite, probe: ToolEnvironment): Promise<Surface> {
  const open = (environment: ToolEnvironment): Promise<McpSession> => {
    const { command, env } = launchOf(server, environment);
    return openMcpSession(command, env);
  };
  const session = await open(probe);
  try {
    const text = await readToolText(session, server.router);
    const { name, capabilities, moves } = server;
    const unknown = [...Object.values(capabilities).flat(), ...Object.values(moves)]
      .map((item) => item.split(":")[0] ?? "")
      .find((tool) => !Object.hasOwn(text.descriptions, tool));
    if (unknown) {
      throw new SetupError(
        `The profile names the tool "${unknown}", but ${name} has only: ${Object.keys(text.descriptions).join(", ")}.`,
      );
    }
    if (jsonBytes(text.descriptions) > MAX_TOOL_TEXT_BYTES) {
      throw new SetupError(
        `${name}'s tool descriptions take more than ${MAX_TOOL_TEXT_BYTES} bytes, which no record can hold.`,
      );
    }
    const version = session.client.getServerVersion()?.version.slice(0, 100) || null;
    return await createSurface(text, { name, version, profile: profileFor(server, suite) }, open);
  } finally {
    await session.close();
  }
}
