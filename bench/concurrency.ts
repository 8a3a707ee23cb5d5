import { setTimeout as sleep } from "node:timers/promises";
import { runArena } from "../core/run/run.ts";
import { parseSettings } from "../core/run/settings.ts";
import { serve } from "../core/system/serve.ts";
import { fieldsOf } from "../core/tasks/suite.ts";
import { DEFAULT_SUITE } from "../core/tasks/suites/catalog.ts";
import { inScratch, judgeTimes, timed } from "./measure.ts";
import { SILENT } from "./oracle.ts";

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
      const typed = { models, api: "openai", "base-url": provider.url, comfyui: "sandbox", concurrency: "8", out };
      return timed(() => runArena(parseSettings(typed, {}), SILENT));
    });
  const [one, eight] = [await play(1), await play(8)];
  await provider.close();
  judgeTimes("eight hosted models' time over one's", [eight, one], 1.3);
}
