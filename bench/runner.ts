import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { createClient, History } from "../core/comfy/client.ts";
import { toolboxOf } from "../core/models/toolbox.ts";
import { connectModels } from "../core/players/connect.ts";
import { sum } from "../core/ranking/stats.ts";
import { jsonBytes } from "../core/record/fit.ts";
import { callsOf } from "../core/record/profile.ts";
import type { Attempt } from "../core/record/schema.ts";
import { figure } from "../core/record/text.ts";
import { gather, type Typed } from "../core/run/options.ts";
import { runArena } from "../core/run/run.ts";
import type { Progress } from "../core/run/schedule.ts";
import { parseSettings, type Settings } from "../core/run/settings.ts";
import { openSurface } from "../core/run/surface.ts";
import { openComfyTarget } from "../core/run/target.ts";
import { mapRecords } from "../core/store/results/records.ts";
import type { Endpoint } from "../core/system/endpoint.ts";
import { patientFetch } from "../core/system/patient-fetch.ts";
import { serve } from "../core/system/serve.ts";
import { fieldsOf } from "../core/tasks/suite.ts";
import { DEFAULT_SUITE } from "../core/tasks/suites/catalog.ts";
import type { Surface } from "../core/tools/surface.ts";
import { executionMs, judge, note, timed } from "./measure.ts";
import { inScratch, SILENT } from "./synthetic.ts";

const given = gather(() => undefined, process.env);

function oracleSettings(typed: Typed): Settings {
  const { comfyui = "sandbox", checkpoint, "mcp-path": mcpPath } = given;
  return parseSettings(
    {
      models: "baseline:oracle",
      comfyui,
      checkpoint,
      "mcp-path": mcpPath,
      "registry-url": "sandbox",
      seed: "1",
      ...typed,
    },
    {},
  );
}

/** The oracle's attempts, and the time from the first one's start to the last one's end. */
function playOracle(typed: Typed): Promise<{ attempts: Attempt[]; ms: number }> {
  return inScratch(async (out) => {
    const times: number[] = [];
    const mark = (): void => void times.push(performance.now());
    const progress: Progress = { ...SILENT.progress, started: mark, ended: mark };
    await runArena(oracleSettings({ ...typed, out }), { ...SILENT, progress });
    const attempts = (await mapRecords(out, (record) => record.attempts, console.warn)).flat();
    if (attempts.some(({ result }) => result.verdict !== "PASS")) throw new Error("the oracle did not score 20");
    return { attempts, ms: Math.max(...times) - Math.min(...times) };
  });
}

async function overheadOn(tools: string, comfyui: Endpoint): Promise<void> {
  const { attempts, ms } = await playOracle({ tools, trials: "3" });
  const history = await createClient(comfyui).get("/history", History);
  const jobs = attempts.flatMap(({ evidence }) => evidence.jobs);
  const executing = sum(jobs.map(({ id }) => executionMs(history[id])));
  const detail = `${figure(ms / 3000)} s a ladder, ${figure((ms - executing) / attempts.length, 0)} ms of overhead an attempt`;
  judge(`${tools}: the oracle's time over the server's own`, ms / executing, { atMost: 1.1 }, detail);
}

export async function overhead(): Promise<void> {
  const { comfyui } = oracleSettings({});
  if (comfyui === "sandbox") return note("skipped: set COMFYUI_URL to a real ComfyUI");
  for (const tools of ["builtin", "direct"]) await overheadOn(tools, comfyui);
}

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

async function surfaceOf(tools: string): Promise<Surface> {
  const settings = oracleSettings({ tools });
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

/** The catalog and descriptions that an attempt read, each with the number of requests that then carried it. */
function readingsOf({ transcript }: Attempt): { bytes: number; requests: number }[] {
  const calls = callsOf(transcript);
  return calls.map((call, index) => ({
    bytes: call.tool ? 0 : Buffer.byteLength(call.text),
    requests: calls.length - index,
  }));
}

const TEXT_TARGETS: Record<string, number> = { direct: 8_000, builtin: 16_000 };

export async function toolText(): Promise<void> {
  for (const tools of ["direct", "builtin", ...(given["mcp-path"] ? ["comfyui-mcp"] : [])]) {
    const surface = await surfaceOf(tools);
    const { attempts } = await playOracle({ tools });
    const whole = wholeTextBytes(surface);
    const inEveryRequest = jsonBytes(toolboxOf(surface.tools).wire) + Buffer.byteLength(surface.instructions);
    const readings = attempts.flatMap(readingsOf);
    const read = sum(readings.map(({ bytes }) => bytes));
    // A provider charges for a text again in every request that follows it.
    const resent = sum(readings.map(({ bytes, requests }) => bytes * requests));
    const sent = resent + inEveryRequest * sum(attempts.map(({ rounds }) => rounds));
    const [longest = []] = attempts.map(messagesOf).sort((a, b) => jsonBytes(b) - jsonBytes(a));
    note(`${tools}: all tool text ${whole} bytes; a ladder reads ${read}, and sends ${sent} over all its requests`);
    note(`${tools}: the longest solution takes ${jsonBytes(longest) + inEveryRequest} bytes`);
    const atMost = TEXT_TARGETS[tools];
    if (atMost === undefined) continue;
    judge(`bytes of ${tools} tool text`, whole, { atMost });
    await countTokens(longest, surface);
  }
}

export async function concurrency(): Promise<void> {
  // Every task gets a render, a look at the history and an answer, each after one second.
  const calls = [
    { name: "generate_image", args: { action: "image", prompt: "a boat", width: 512, height: 512 } },
    { name: "get_history", args: { action: "list" } },
  ];
  // With every field, so that no reminder follows.
  const anyAnswer = JSON.stringify(
    Object.fromEntries(DEFAULT_SUITE.scenarios.flatMap(fieldsOf).map((field) => [field, "1"])),
  );
  const provider = await serve(async (request) => {
    if (request.method === "GET") return Response.json({ data: [] });
    const call = calls[(await request.json()).messages.length / 2 - 1];
    await sleep(1_000);
    const message = call
      ? { tool_calls: [{ id: call.name, function: { name: "call_tool", arguments: JSON.stringify(call) } }] }
      : { content: anyAnswer };
    return Response.json({ choices: [{ message }] });
  });
  const play = (count: number): Promise<number> =>
    inScratch((out) => {
      const models = Array.from({ length: count }, (_, index) => `m${index}`).join();
      return timed(() =>
        runArena(
          parseSettings(
            { models, api: "openai", "base-url": provider.url, comfyui: "sandbox", concurrency: "8", out },
            {},
          ),
          SILENT,
        ),
      );
    });
  const [one, eight] = [await play(1), await play(8)];
  await provider.close();
  judge(
    "eight hosted models' time over one's",
    eight / one,
    { atMost: 1.3 },
    `${figure(eight / 1000)} s and ${figure(one / 1000)} s`,
  );
}
