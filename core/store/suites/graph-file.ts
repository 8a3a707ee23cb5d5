import { posix } from "node:path";
import { ApiGraph } from "../../comfy/client.ts";
import { FILE_INPUTS } from "../../comfy/media-nodes.ts";
import { VIEWERS } from "../../comfy/nodes/objections.ts";
import { messageOf } from "../../record/errors.ts";
import { describeIssues, isObject, MAX_NESTING, nestsTooDeep, parseExactJson } from "../../record/json.ts";
import { MAX_PICTURE_GRAPH_NODES } from "../../record/schema.ts";
import { fileError } from "./entries.ts";

export const MAX_GRAPH_FILE_BYTES = 1_000_000;
export const EXPORT = "Open it in ComfyUI, and save it with Export (API) from the File or Workflow menu";

export function parseJson(text: string, path: string): unknown {
  if (nestsTooDeep(text)) throw fileError(path, `nests deeper than ${MAX_NESTING} levels.`);
  try {
    return parseExactJson(text);
  } catch (error) {
    throw fileError(path, `is not JSON (${messageOf(error)}). Correct it, or export it again.`);
  }
}

export function isEditorFormat(value: unknown): boolean {
  return isObject(value) && Array.isArray(value.nodes);
}

/** The body of a request to /prompt holds the graph. */
export function unwrapRequest(value: unknown): unknown {
  return isObject(value) && isObject(value.prompt) && !("class_type" in value.prompt) ? value.prompt : value;
}

/** A workflow in the API's format, without the titles and marks that ComfyUI adds. */
export function parseGraph(value: unknown, path: string, maxNodes = MAX_PICTURE_GRAPH_NODES): ApiGraph {
  if (isEditorFormat(value)) throw fileError(path, `is a workflow in the editor's format, not the API's. ${EXPORT}.`);
  const given = unwrapRequest(value);
  const nodes = Object.entries(isObject(given) ? given : {});
  const [untyped] = nodes.find(([, node]) => isObject(node) && "inputs" in node && !("class_type" in node)) ?? [];
  if (untyped)
    throw fileError(path, `has no class for node ${untyped}, which ComfyUI lacked. Install it, and export again.`);
  if (nodes.length > maxNodes)
    throw fileError(path, `has ${nodes.length} nodes, and the limit is ${maxNodes}. Use a smaller one.`);
  const parsed = ApiGraph.safeParse(given);
  if (parsed.success && nodes.length > 0) return parsed.data;
  const cause = parsed.error ? describeIssues(parsed.error) : "it has no nodes";
  throw fileError(path, `is no workflow in the API's format (${cause}). ${EXPORT}.`);
}

/** A file that a graph loads: where ComfyUI has it, and its name among a task's files. */
export interface LoadedFile {
  /** ComfyUI's folder: input, output or temp. */
  type: string;
  path: string;
  name: string;
}

/** What a loader reads, from a value such as "pasted/photo.png [input]". Undefined for any other node. */
function locateFile({ class_type, inputs }: ApiGraph[string]): Omit<LoadedFile, "name"> | undefined {
  const value = inputs[FILE_INPUTS.get(class_type) ?? ""];
  if (!FILE_INPUTS.has(class_type) || typeof value !== "string") return undefined;
  const [, path = value, type = "input"] = value.match(/^(.*) \[(input|output|temp)\]$/s) ?? [];
  return { type, path: path.replaceAll("\\", "/") };
}

/** The graph with its loaders reading from the task's files, and what they load. */
export function withOwnInputs(graph: ApiGraph): { graph: ApiGraph; loaded: LoadedFile[] } {
  const files = Object.values(graph).flatMap((node) => locateFile(node) ?? []);
  const loaded = new Map<string, LoadedFile>();
  const nodes = Object.entries(graph).map(([id, node]) => {
    const file = locateFile(node);
    if (!file) return [id, node];
    const path = file.path.normalize();
    const paths = files.map((other) => other.path.normalize());
    const isShared = paths.some((other) => other !== path && posix.basename(other) === posix.basename(path));
    const name = isShared ? path.replaceAll("/", "-") : posix.basename(path);
    loaded.set(name, { ...file, name });
    // LoadImageOutput is LoadImage with another file picker.
    const class_type = node.class_type === "LoadImageOutput" ? "LoadImage" : node.class_type;
    return [id, { class_type, inputs: { ...node.inputs, [FILE_INPUTS.get(class_type) ?? ""]: name } }];
  });
  return { graph: Object.fromEntries(nodes), loaded: [...loaded.values()] };
}

/** The graph less the editor's viewers, which make nothing and may not run. */
export function withoutViewers(graph: ApiGraph): ApiGraph {
  const linked = linkedIds(graph);
  const kept = Object.entries(graph).filter(([id, { class_type }]) => linked.has(id) || !VIEWERS.includes(class_type));
  return Object.fromEntries(kept);
}

export function linkedIds(graph: ApiGraph): Set<string> {
  const inputs = Object.values(graph).flatMap((node) => Object.values(node.inputs));
  return new Set(inputs.filter(Array.isArray).map(([id]) => String(id)));
}
