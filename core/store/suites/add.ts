import { existsSync } from "node:fs";
import { mkdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { ApiGraph } from "../../comfy/client.ts";
import { embeddedJson, isPng } from "../../comfy/embedded.ts";
import { NODE_TABLE } from "../../comfy/nodes/table.ts";
import { sizeOfFile } from "../../comfy/picture-file.ts";
import { SetupError } from "../../system/errors.ts";
import { placeholdersIn } from "../../tasks/placeholders.ts";
import { save, saveJson } from "../results/files.ts";
import { draftMessage } from "./draft.ts";
import { decodeText, fileError } from "./entries.ts";
import { EXPORT, linkedIds, listUpstreamIds, parseGraph, parseJson, withOwnInputs } from "./graph-file.ts";
import { nameOf } from "./read.ts";

const MAX_SOURCE_BYTES = 200_000_000;
const SAVER = "SaveImage";

export interface Added {
  folder: string;
  /** The pictures that the workflow loads, which belong in files/. */
  inputs: string[];
  /** The classes that run only under --allow-nodes. */
  customNodes: string[];
  /** The inputs, such as a seed, whose numbers were too long to be kept to the digit. */
  rounded: string[];
}

async function readGraphFile(path: string): Promise<ApiGraph> {
  if (!existsSync(path) || !(await stat(path)).isFile())
    throw fileError(path, "is no file. --from takes a PNG or a JSON file.");
  if ((await stat(path)).size > MAX_SOURCE_BYTES) throw fileError(path, `is larger than ${MAX_SOURCE_BYTES} bytes.`);
  const bytes = await readFile(path);
  if (!isPng(bytes) && !sizeOfFile(bytes)) return parseGraph(parseJson(decodeText(bytes, path), path), path);
  const embedded = embeddedJson(bytes, "prompt") ?? embeddedJson(bytes, "workflow");
  if (embedded) return parseGraph(embedded, path);
  const cure = `Use the PNG as ComfyUI saved it, since editors and websites strip the workflow. Or, with the workflow: ${EXPORT}`;
  throw fileError(path, `holds no workflow that can be read. ${cure}.`);
}

/** The part of a graph that makes its saved pictures. If it saves none, what it previews is saved. */
function extractSavingPart(graph: ApiGraph, path: string): { graph: ApiGraph; ids: string[] } {
  const idsOf = (wanted: string): string[] => Object.keys(graph).filter((id) => graph[id]?.class_type === wanted);
  const linked = linkedIds(graph);
  const customSavers = Object.keys(graph).filter((id) => !linked.has(id) && /save/i.test(graph[id]?.class_type ?? ""));
  const outputs = [idsOf(SAVER), customSavers, idsOf("PreviewImage")].find((ids) => ids.length > 0) ?? [];
  const savers = outputs.flatMap((id) => {
    const { images, image, filename_prefix = "ComfyUI" } = graph[id]?.inputs ?? {};
    const inputs = {
      filename_prefix: typeof filename_prefix === "string" ? filename_prefix : "ComfyUI",
      images: images ?? image,
    };
    return Array.isArray(inputs.images) ? [[id, { class_type: SAVER, inputs }] as const] : [];
  });
  if (savers.length === 0) throw fileError(path, "saves no picture. Add a Save Image node, and export it again.");
  const whole = { ...graph, ...Object.fromEntries(savers) };
  const ids = listUpstreamIds(
    whole,
    savers.map(([id]) => id),
  );
  return { graph: Object.fromEntries(Object.entries(whole).filter(([id]) => ids.includes(id))), ids };
}

/** Starts a task from an exported workflow, or from a PNG that ComfyUI saved. Nothing is written over. */
export async function addTask(suite: string, name: string, from: string): Promise<Added> {
  const folder = join(suite, name);
  if (/^\.|[\\/]/.test(name))
    throw new SetupError(`A task's name is that of one folder, with no slash and no dot first; it is "${name}".`);
  nameOf(name, folder);
  if (existsSync(folder)) throw fileError(folder, "exists, and is left untouched. Choose another name.");
  const { graph: part, ids } = extractSavingPart(await readGraphFile(from), from);
  const { graph, inputs } = withOwnInputs(part);
  await saveJson(join(folder, "solution.json"), graph);
  await save(join(folder, "task.md"), draftMessage(graph, ids));
  // Some prompts stress a word with double braces, which must not be taken for a parameter.
  const braced = placeholdersIn(JSON.stringify(graph)).map((word) => [word, [`{{${word}}}`]]);
  if (braced.length > 0) await saveJson(join(folder, "task.json"), { params: Object.fromEntries(braced) });
  if (inputs.length > 0) await mkdir(join(folder, "files"));
  const classes = new Set(Object.values(graph).map((node) => node.class_type));
  const values = Object.values(graph).flatMap((node) => Object.entries(node.inputs));
  const rounded = values
    .filter(([, value]) => Number.isInteger(value) && !Number.isSafeInteger(value))
    .map(([input]) => input);
  return { folder, inputs, rounded, customNodes: [...classes].filter((item) => !NODE_TABLE.has(item)) };
}
