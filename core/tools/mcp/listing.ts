import { z } from "zod";
import { messageOf } from "../../record/errors.ts";
import { jsonBytes, MAX_TOOL_TEXT_BYTES } from "../../record/fit.ts";
import type { ToolSpec } from "../../record/schema.ts";
import { SetupError, ToolServerFailure } from "../../system/errors.ts";
import { plainToolText, ROUTER, type ToolText } from "../surface.ts";
import { renderToolText } from "./results.ts";
import type { McpSession } from "./session.ts";

const MAX_PAGES = 1_000;

const anything = z.unknown().optional();
const hint = z.boolean().optional().catch(undefined);
const Listed = z.object({
  name: z.string(),
  description: z.string().catch(""),
  // These three keys come first, as in the SDK's stricter schema: their order is part of a cohort's tool text.
  inputSchema: z.looseObject({ type: anything, properties: anything, required: anything }).catch({}),
  annotations: z.object({ readOnlyHint: hint, destructiveHint: hint }).catch({}),
});
export type Listed = z.infer<typeof Listed>;
const Page = z.object({ tools: z.array(Listed), nextCursor: z.string().nullish() });

export async function listTools({ client, stderr }: McpSession): Promise<Listed[]> {
  const tools: Listed[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && jsonBytes(tools) <= 2 * MAX_TOOL_TEXT_BYTES; pages++) {
    const page = await client.request({ method: "tools/list", params: { cursor } }, Page).catch((error) => {
      throw new ToolServerFailure(`did not list its tools (${messageOf(error)})`, stderr?.());
    });
    tools.push(...page.tools);
    if (!page.nextCursor) return tools;
    cursor = page.nextCursor;
  }
  throw new SetupError("The server's list of tools does not end, or is longer than any record can hold.");
}

export function isRouter(tools: { name: string }[]): boolean {
  const names = Object.values(ROUTER);
  return tools.length === names.length && tools.every((tool) => names.includes(tool.name));
}

export async function readToolText(session: McpSession, listed: Listed[], routed: boolean): Promise<ToolText> {
  const tools = listed.map(
    ({ name, description, inputSchema }): ToolSpec => ({ name, description, parameters: inputSchema }),
  );
  const instructions = session.client.getInstructions() ?? "";
  if (!routed) return plainToolText(tools, instructions);

  if (!isRouter(tools)) {
    throw new SetupError(
      `The profile says "router": true, but the server's tools are not just ${Object.values(ROUTER).join(", ")}.`,
    );
  }
  const catalog = (await session.call(ROUTER.list, {}, renderToolText)).text;
  const descriptions: Record<string, string> = {};
  for (const [, name = ""] of catalog.matchAll(/^- ([\w.-]+):/gm)) {
    descriptions[name] = (await session.call(ROUTER.describe, { name }, renderToolText)).text;
  }
  return { tools, instructions, catalog, descriptions };
}
