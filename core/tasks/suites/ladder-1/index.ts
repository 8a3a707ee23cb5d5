import type { Suite } from "../../suite.ts";
import { breakfix } from "./breakfix.ts";
import { health } from "./health.ts";
import { models } from "./models.ts";
import { queue } from "./queue.ts";
import { registry } from "./registry.ts";
import { generate, multiout, pipeline, precision, provenance } from "./renders.ts";

// Stored records are scored by this folder, so its words never change. Only the catalog may import from it.

export const ladder1: Suite = {
  name: "ladder",
  version: 1,
  about:
    "The basics of operating ComfyUI, from reading its queue to feeding one render into another. In this first " +
    "version the model answers in prose, which rules written for English read, and sometimes misread.",
  systemPrompt:
    "You operate a ComfyUI server through the tools that you are given. Do the user's task by calling them: " +
    "never guess a value or an id. Nobody can answer questions, so work on until the task is done. " +
    "Then reply in plain text with just what the task asks for.",
  reminders: {
    work: "No tool has done anything for this task yet. Make a real tool call now; answer once you have its result.",
  },
  scenarios: [health, models, registry, queue, generate, precision, breakfix, provenance, multiout, pipeline],
  limits: { maxRounds: 22, timeoutMs: 360_000, maxNudges: 2 },
  tools: "builtin",
};
