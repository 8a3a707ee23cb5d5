import { readFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { type ApiGraph, type NodeClass, viewPath } from "../../../comfy/client.ts";
import { slotsOf } from "../../../comfy/inputs.ts";
import { admitTaskNodes } from "../../../comfy/nodes/admission.ts";
import { mayRun } from "../../../comfy/nodes/table.ts";
import { MAX_PICTURE_GRAPH_NODES } from "../../../record/schema.ts";
import type { Workflow } from "../../../tasks/moves.ts";
import { fileError } from "../entries.ts";
import { type LoadedFile, withOwnInputs } from "../graph-file.ts";
import { extractSavingPart } from "./outputs.ts";
import { lookUpClasses, type Server } from "./server.ts";
import { upgradeGraph } from "./upgrade.ts";
import { readWorkflowFile } from "./workflow-file.ts";

const MODEL_FILE = /\.(safetensors|sft|ckpt|pt2?|pth|bin|pkl|gguf|onnx)$/i;

/** A user's workflow, made ready to be a task's. */
export interface Reference {
  graph: ApiGraph;
  /** Each node after those that feed it. */
  ids: string[];
  titles: Record<string, string>;
  classes: Map<string, NodeClass>;
  /** The classes that run only under --allow-nodes. */
  restricted: string[];
  /** What it loads, by the name in the task's files/. Undefined for a file that could not be had. */
  files: Map<string, Uint8Array | undefined>;
  /** Sentences for the user: each way in which it differs from the file, and what the server lacks. */
  notes: string[];
}

/** From the server, or else from beside the workflow's file. */
async function fetchInput(
  { path, type }: LoadedFile,
  source: string,
  { comfy }: Server,
): Promise<Uint8Array | undefined> {
  const { dir: subfolder, base: filename } = posix.parse(path);
  const response = await comfy?.request(viewPath({ filename, subfolder, type }));
  if (response?.ok) return new Uint8Array(await response.arrayBuffer());
  return readFile(join(dirname(source), filename)).catch(() => undefined);
}

/** A model that the server spells with the other system's slashes is not lacking. */
function describeLacks(graph: ApiGraph, classes: Reference["classes"]): string[] {
  const spell = (name: unknown): string => String(name).replaceAll("\\", "/");
  const lacks = { classes: new Set<string>(), models: new Set<string>(), choices: new Set<string>() };
  for (const { class_type, inputs } of Object.values(graph)) {
    const nodeClass = classes.get(class_type);
    if (!nodeClass) lacks.classes.add(class_type);
    for (const { name, choices, options } of nodeClass ? slotsOf(nodeClass, inputs) : []) {
      const value = inputs[name];
      if (typeof value !== "string" || !choices || choices.map(spell).includes(spell(value))) continue;
      const isUpload = Object.keys(options).some((option) => option.endsWith("_upload"));
      if (MODEL_FILE.test(value)) lacks.models.add(value);
      else if (choices.length > 0 && !isUpload) lacks.choices.add(`${value} for ${name}`);
    }
  }
  return Object.entries(lacks).flatMap(([kind, names]) =>
    names.size > 0 ? `The server lacks these ${kind}: ${[...names].join(", ")}.` : [],
  );
}

export async function readReference(path: string, server: Server): Promise<Reference> {
  const file = await readWorkflowFile(path, server);
  const changes = await upgradeGraph(file, server);
  for (const id of file.drawn) changes.push([id, "has an {a|b}, from which the editor draws. The task has the first"]);
  const { graph: part, ids, notes } = extractSavingPart(file, await lookUpClasses(file.graph, server));
  if (ids.length > MAX_PICTURE_GRAPH_NODES)
    throw fileError(path, `needs ${ids.length} nodes for what it saves, and the limit is ${MAX_PICTURE_GRAPH_NODES}.`);
  const { graph, loaded } = withOwnInputs(part);
  const files: Reference["files"] = new Map();
  for (const input of loaded) files.set(input.name, await fetchInput(input, path, server));

  for (const [id, change] of changes)
    if (ids.includes(id)) notes.push(`Node ${id} (${graph[id]?.class_type}) ${change}.`);
  const classes = await lookUpClasses(graph, server);
  if (server.comfy) notes.push(...describeLacks(graph, classes));
  const names = new Set(Object.values(graph).map((node) => node.class_type));
  const taskNodes = await admitTaskNodes([graph as Workflow], server.lookUpClass);
  const restricted = [...names].filter((name) => !mayRun(name, [], taskNodes));
  for (const [name, objection] of taskNodes.objections) notes.push(`${name} ${objection}.`);
  return { graph, ids, titles: file.titles, classes, restricted, files, notes };
}
