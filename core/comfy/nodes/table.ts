import { IMAGE_RULES } from "./images.ts";
import { LATENT_RULES } from "./latents.ts";
import { CONDITIONING_RULES, MODEL_RULES } from "./models.ts";
import type { Rule } from "./rule.ts";
import { SAMPLER_RULES } from "./samplers.ts";
import { NO_TASK_NODES } from "./task-nodes.ts";
import { VALUE_RULES } from "./values.ts";

/** The core classes that may run in every task: those of which it is known what they read, and how large their output can be. */
export const NODE_TABLE: ReadonlyMap<string, Rule> = new Map(
  [MODEL_RULES, CONDITIONING_RULES, SAMPLER_RULES, LATENT_RULES, IMAGE_RULES, VALUE_RULES].flatMap((rules) =>
    Object.entries(rules),
  ),
);

/** `allowNodes` are the classes that the machine's owner lets run beside the table's. */
export function mayRun(name: string, allowNodes: string[], taskNodes = NO_TASK_NODES): boolean {
  return NODE_TABLE.has(name) || allowNodes.includes(name) || taskNodes.classes.has(name);
}

export function allowedNames(allowNodes: string[], taskNodes = NO_TASK_NODES): string[] {
  return [...new Set([...NODE_TABLE.keys(), ...allowNodes, ...[...taskNodes.classes.keys()].sort()])];
}
