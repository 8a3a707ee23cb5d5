import { z } from "zod";
import { toolboxOf } from "../core/models/toolbox.ts";
import { connectModels } from "../core/players/connect.ts";
import { sum } from "../core/ranking/stats.ts";
import { jsonBytes } from "../core/record/fit.ts";
import { callsOf } from "../core/record/profile.ts";
import type { Attempt } from "../core/record/schema.ts";
import { gather, type Typed } from "../core/run/options.ts";
import { parseSettings } from "../core/run/settings.ts";
import { openSurface } from "../core/run/surface.ts";
import { openComfyTarget } from "../core/run/target.ts";
import { patientFetch } from "../core/system/patient-fetch.ts";
import type { Surface } from "../core/tools/surface.ts";
import { judge, note } from "./measure.ts";
import { oracleSettings, playOracle } from "./oracle.ts";

const given = gather(() => undefined, process.env);
const TEXT_TARGETS: Record<string, number> = { direct: 8_000, builtin: 16_000 };

function messagesOf({ transcript }: Attempt): object[] {
  return transcript.flatMap((turn): object[] => {
    if (turn.role !== "tool") return turn.text ? [{ role: turn.role, content: turn.text }] : [];
    const tool_calls = [{ function: { name: turn.function, arguments: JSON.parse(turn.arguments) } }];
    return [
      { role: "assistant", content: "", tool_calls },
      { role: "tool", content: turn.text, tool_name: turn.function },
    ];
  });
}

async function countTokens(messages: object[], { tools }: Surface): Promise<void> {
  if (!given.models) return note("tokens not counted: set ARENA_MODELS to a model in Ollama");
  const { models: names, provider } = parseSettings(given, process.env);
  const [model] = (await connectModels(names, provider)).models;
  const request = {
    model: model?.info().name,
    messages,
    tools: toolboxOf(tools).wire,
    stream: false,
    truncate: false,
    options: { num_ctx: 8_192, num_predict: 1 },
  };
  const response = await patientFetch(`${provider.endpoint.url}/api/chat`, {
    method: "POST",
    body: JSON.stringify(request),
  });
  const { prompt_eval_count } = z.object({ prompt_eval_count: z.number() }).parse(await response.json());
  await model?.unload?.();
  judge(`tokens of the longest reference solution, for ${request.model}`, prompt_eval_count, { atMost: 8_192 });
}

async function surfaceOf(typed: Typed): Promise<Surface> {
  const settings = oracleSettings(typed);
  const target = await openComfyTarget(settings);
  return openSurface(target, settings).finally(target.close);
}

/** A router's catalog with the descriptions of the arena's ten tools, or plain functions as they are sent. */
function wholeTextBytes({ catalog, descriptions, tools, info }: Surface): number {
  if (catalog === null) return jsonBytes(toolboxOf(tools).wire);
  const withActions = info.profile.allow.filter((item) => item.includes(":"));
  const arenaTools = new Set(withActions.map((item) => item.split(":")[0] ?? ""));
  return Buffer.byteLength([catalog, ...[...arenaTools].map((tool) => descriptions[tool])].join(""));
}

/** The catalog and descriptions that an attempt read. A provider charges for them again in every later request. */
function resentBytes({ transcript }: Attempt): number {
  const calls = callsOf(transcript);
  return sum(calls.map(({ tool, text }, index) => (tool ? 0 : Buffer.byteLength(text) * (calls.length - index))));
}

export async function toolText(): Promise<void> {
  const { comfyui = "sandbox", checkpoint, "mcp-path": mcpPath } = given;
  for (const tools of ["direct", "builtin", ...(mcpPath ? ["comfyui-mcp"] : [])]) {
    const typed = { comfyui, checkpoint, "mcp-path": mcpPath, tools };
    const surface = await surfaceOf(typed);
    const attempts = (await playOracle(typed)).records.flatMap((record) => record.attempts);
    const whole = wholeTextBytes(surface);
    const inEveryRequest = jsonBytes(toolboxOf(surface.tools).wire) + Buffer.byteLength(surface.instructions);
    const sent = sum(attempts.map((attempt) => resentBytes(attempt) + inEveryRequest * attempt.rounds));
    const [longest = []] = attempts.map(messagesOf).sort((a, b) => jsonBytes(b) - jsonBytes(a));
    note(`${tools}: all tool text ${whole} bytes; a ladder sends ${sent} over all its requests`);
    const atMost = TEXT_TARGETS[tools];
    if (atMost === undefined) continue;
    judge(`bytes of ${tools} tool text`, whole, { atMost });
    await countTokens(longest, surface);
  }
}
