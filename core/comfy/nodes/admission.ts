import { z } from "zod";
import { tryJson } from "../../record/json.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { type ClassLookup, readableClasses } from "../classes.ts";
import type { NodeClass } from "../client.ts";
import { CLIP_SAVERS } from "../media-nodes.ts";
import { surveyUsage } from "../witness/estimate.ts";
import { MAX_NODES, Refused, typeGraph } from "../witness/guard.ts";
import { findObjection, isCore } from "./objections.ts";
import { mayRun } from "./table.ts";
import { emptyUsage, type TaskNodes } from "./task-nodes.ts";

export type { TaskNodes };

/** A task that uses one of these admits them all, since there are several ways to load, cut and save a clip. */
const CLIP_CLASSES = [...CLIP_SAVERS, "LoadVideo", "CreateVideo", "GetVideoComponents", "Video Slice"];

/** What CustomCombo really takes. It declares an empty list, since its choices are kept by the editor. */
const CUSTOM_COMBO_INPUTS = { required: { choice: ["STRING", {}] }, optional: { index: ["INT", { min: 0 }] } };

const AttachedGraph = z.record(z.string(), z.object({ class_type: z.string(), inputs: z.record(z.string(), z.any()) }));

/** Those of a task's attached texts that are graphs in the API's format. */
export function workflowsInTexts(texts: Record<string, string> = {}): Workflow[] {
  return Object.values(texts).flatMap((text) => {
    const graph = AttachedGraph.safeParse(tryJson(text)).data;
    return graph ? [graph] : [];
  });
}

/**
 * What a task may run beside the table, given its own graphs. They may be a stranger's, so a class is admitted only by
 * the rule, and the guard still meets each graph when it is run. What the owner allows needs no admission.
 */
export async function admitTaskNodes(
  graphs: Workflow[],
  classOf: ClassLookup,
  allowNodes: string[] = [],
): Promise<TaskNodes> {
  const nodeLists = graphs.map((graph) => Object.values(graph).slice(0, MAX_NODES));
  const names = new Set(nodeLists.flat().map(({ class_type }) => class_type));
  if (CLIP_CLASSES.some((name) => names.has(name))) for (const name of CLIP_CLASSES) names.add(name);
  const others = [...names].filter((name) => !mayRun(name, allowNodes));
  const classes = new Map<string, NodeClass>();
  const objections = new Map<string, string>();
  for (const [name, described] of await readableClasses(others, classOf)) {
    const nodeClass = name === "CustomCombo" ? { ...described, input: CUSTOM_COMBO_INPUTS } : described;
    if (!isCore(nodeClass)) continue;
    const objection = findObjection(name, nodeClass);
    if (objection) objections.set(name, objection);
    else classes.set(name, nodeClass);
  }

  const taskNodes: TaskNodes = { classes, objections, usage: emptyUsage() };
  for (const graph of graphs) {
    // An attached workflow may be broken on purpose. What can be read of it still counts.
    const runnable = Object.entries(graph).filter(([, node]) => mayRun(node.class_type, allowNodes, taskNodes));
    try {
      surveyUsage(await typeGraph(Object.fromEntries(runnable), classOf, allowNodes, taskNodes), taskNodes);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
    }
  }
  return taskNodes;
}
