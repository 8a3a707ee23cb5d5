import { randomUUID } from "node:crypto";
import { isObject } from "../../record/json.ts";
import type { ApiGraph } from "../client.ts";
import { UNCACHED } from "./computation.ts";

// Nodes that the arena adds to a job, to see what the job's own outputs do not show. An attempt never learns of them.

const PREFIX = "arena-hidden-";
const HIDDEN_ID = new RegExp(`^${PREFIX}[a-z]+-`);

/** The id of the hidden node that has this `role` beside the job's own node `host`. */
export function hiddenId(role: string, host: string): string {
  return `${PREFIX}${role}-${host}`;
}

export function isHidden(id: unknown): id is string {
  return typeof id === "string" && HIDDEN_ID.test(id);
}

/** Their files are emptied once they are read, so each job's are marked to keep them out of the cache. */
export function addHiddenNodes(graph: ApiGraph, hidden: ApiGraph): ApiGraph {
  const mark = randomUUID();
  const marked = Object.entries(hidden).map(([id, { class_type, inputs }]) => [
    id,
    { class_type, inputs: { ...inputs, [UNCACHED]: mark } },
  ]);
  return { ...graph, ...Object.fromEntries(marked) };
}

/** A graph that was read out of a saved video still has them. */
export function withoutHiddenNodes(graph: unknown): unknown {
  return isObject(graph) ? Object.fromEntries(Object.entries(graph).filter(([id]) => !isHidden(id))) : graph;
}

/** For one key and value of a server's answer: the value without hidden nodes. One that failed is named as its host. */
export function omitHidden(key: string, value: unknown): unknown {
  if (isHidden(key)) return undefined;
  if (Array.isArray(value)) return value.filter((item) => !isHidden(item));
  return key === "node_id" && isHidden(value) ? value.replace(HIDDEN_ID, "") : value;
}
