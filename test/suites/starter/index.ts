import { registerSuite } from "../../../core/tasks/suites/catalog.ts";
import { models } from "../../../core/tasks/suites/ladder/models.ts";
import { registry } from "../../../core/tasks/suites/ladder/registry.ts";
import { batch } from "./batch.ts";

registerSuite({
  name: "starter",
  version: 1,
  systemPrompt: "Do the user's task with the ComfyUI tools, then answer with the JSON object that it shows.",
  askForAnswer: "Answer with:",
  reminders: { work: "Call a tool first.", answer: "Fill in all of this:" },
  scenarios: [batch, { ...models, id: "any-checkpoint" }, { ...registry, id: "any-pack" }],
  limits: { maxRounds: 8, timeoutMs: 120_000, maxNudges: 1 },
  tools: "direct",
});
