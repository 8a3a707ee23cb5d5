import { Trainer } from "../../bench/env-trainer.ts";
import { openComfyTarget } from "../../core/run/target.ts";
import { createTrainingContext, parseTrainingSettings } from "../../core/run/training/environment.ts";
import { serveEpisodes } from "../../core/run/training/server.ts";
import { NEVER } from "./arena.ts";

/** `env`, in this process. Closing it fails if it had anything to warn of. */
export async function openEnv(typed = {}, options = {}) {
  const settings = parseTrainingSettings({ comfyui: "sandbox", ...typed }, {});
  const target = await openComfyTarget(settings);
  const training = await createTrainingContext(target, settings, NEVER);
  const warnings = [];
  const defaults = { port: 0, maxConnections: 64, idleMs: 60_000, warn: (line) => warnings.push(line) };
  const server = await serveEpisodes(training, { ...defaults, ...options });
  return {
    ...training,
    url: server.url,
    connect: (client) => Trainer.connect(server.url, client),
    async close() {
      await server.close();
      await target.close();
      if (warnings.length > 0) throw new Error(warnings.join("\n"));
    },
  };
}

export const calling = (name, args) => ({ content: null, tool_calls: [{ function: { name, arguments: args } }] });
export const naming = (prompt_id) => ({ content: JSON.stringify({ prompt_id }) });

/** The id of the job that a step's last result names. */
export const jobIn = (messages) => messages.at(-1).content?.match(/"prompt_id":"([^"]+)"/)?.[1];

/** Gives the same reply until the episode is over. */
export async function insist(trainer, reply) {
  for (;;) {
    const result = await trainer.send("step", reply);
    if (result.done) return result;
  }
}
