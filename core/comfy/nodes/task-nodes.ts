import type { Graph } from "../../record/schema.ts";
import type { NodeClass } from "../client.ts";

/** What a task's own graphs do. An input's key is from `inputKey`. */
export interface Usage {
  /** By class, the most nodes in one graph. */
  counts: Map<string, number>;
  /** By input, its largest magnitude. Infinite if a graph leaves it to be computed. */
  magnitudes: Map<string, number>;
  /** The inputs whose costly choice is taken, such as a VAE that does not shrink the picture. */
  costly: Set<string>;
}

/** What one task may run beside the table's classes. */
export interface TaskNodes {
  /** The core classes that its own graphs use, and that the rule vouches for. */
  classes: ReadonlyMap<string, NodeClass>;
  /** For its other core classes, what speaks against each. */
  objections: ReadonlyMap<string, string>;
  usage: Usage;
}

export function emptyUsage(): Usage {
  return { counts: new Map(), magnitudes: new Map(), costly: new Set() };
}

export const NO_TASK_NODES: TaskNodes = { classes: new Map(), objections: new Map(), usage: emptyUsage() };

export function inputKey(className: string, input: string): string {
  return `${className}/${input}`;
}

export function countClasses(graph: Graph): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { class_type } of Object.values(graph)) counts.set(class_type, (counts.get(class_type) ?? 0) + 1);
  return counts;
}

const SLACK = 4;

/** A bound of 4 to 16 times the task's own number. It is a power of 4, so that a refusal does not give that away. */
export function boundAbove(magnitude: number): number {
  let bound = SLACK ** 2;
  while (bound < SLACK * magnitude) bound *= SLACK;
  return bound;
}
