import type { Suite } from "../../suite.ts";
import { breakfix } from "./breakfix.ts";
import { generate } from "./generate.ts";
import { health } from "./health.ts";
import { models } from "./models.ts";
import { multiout } from "./multiout.ts";
import { pipeline } from "./pipeline.ts";
import { precision } from "./precision.ts";
import { provenance } from "./provenance.ts";
import { queue } from "./queue.ts";
import { registry } from "./registry.ts";

export const ladder: Suite = {
  name: "ladder",
  version: 2,
  about:
    "The basics of operating ComfyUI, from reading its queue to feeding one render into another. The checks read " +
    "the graphs that the server ran, and not their pictures. It is meant for small models: a strong one passes all of it.",
  systemPrompt:
    "You operate a ComfyUI server through the tools that you are given. You know nothing about this server until a " +
    "tool has told you, so start with a tool call, and never guess a value or an id. If a call needs another's " +
    "result, wait for that result first. If a call fails, correct it and call again. Nobody can answer questions, " +
    "so work on until the task is done. Only then reply, with the JSON object that the task shows, filled in.",
  askForAnswer: "When your tool calls have given you its values, answer with this JSON object:",
  reminders: {
    work:
      "No tool has done anything for this task yet, and a call that is written as text is not run. Make a real tool " +
      "call now, in the form that you were given for calls, with no other words. Answer once you have its result.",
    answer: "Your reply lacks the answer, or a part of it. Reply with this JSON object, with every field filled in:",
  },
  scenarios: [health, models, registry, queue, generate, precision, breakfix, provenance, multiout, pipeline],
  limits: { maxRounds: 22, timeoutMs: 360_000, maxNudges: 2 },
  tools: "direct",
};
