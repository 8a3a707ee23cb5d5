import { readFile, stat } from "node:fs/promises";
import type { NodeClass } from "../../../comfy/client.ts";
import { type Conversion, convertWorkflow } from "../../../comfy/editor/convert.ts";
import { MAX_EDITOR_NODES } from "../../../comfy/editor/expand.ts";
import { ConversionError } from "../../../comfy/editor/format.ts";
import { readEmbeddedText } from "../../../comfy/embedded.ts";
import { findJsonInMedia } from "../../../comfy/json-in-media.ts";
import { sizeOfFile } from "../../../comfy/picture-file.ts";
import { standardJson } from "../../../comfy/python-json.ts";
import { isObject, parseExactJson, tryJson } from "../../../record/json.ts";
import { SetupError } from "../../../system/errors.ts";
import { decodeText, fileError } from "../entries.ts";
import { EXPORT, isEditorFormat, parseGraph, parseJson, unwrapRequest } from "../graph-file.ts";
import { findSuccessor, type Server } from "./server.ts";

const MAX_MEDIA_BYTES = 1_000_000_000;
const MAX_JSON_BYTES = 20_000_000;
/** How MP4 and QuickTime, Matroska and WebM, GIF, and files of sound and of 3D start. */
const OTHER_MEDIA = /^(.{4}ftyp|\cZE\xdf\xa3|GIF8|fLaC|ID3|OggS|glTF)/s;

export interface WorkflowFile extends Conversion {
  path: string;
  isPicture: boolean;
}

/** A picture or a video that nothing says came from ComfyUI. */
export class NoWorkflow extends SetupError {}

function isApiFormat(value: unknown): boolean {
  return isObject(value) && Object.values(value).some((node) => isObject(node) && "class_type" in node);
}

/** The graph that ran is preferred: the editor's form may hold the next seed already, and prompts before their draw. */
function findEmbeddedWorkflow(bytes: Buffer): unknown {
  const parse = (text: unknown): unknown =>
    typeof text === "string" && text.length <= MAX_JSON_BYTES ? tryJson(standardJson(text), parseExactJson) : text;
  const texts = [readEmbeddedText(bytes, "prompt"), readEmbeddedText(bytes, "workflow"), ...findJsonInMedia(bytes)];
  // Video Helper Suite puts both forms in one object.
  const found = texts
    .map(parse)
    .flatMap((value) => (isObject(value) ? [parse(value.prompt), parse(value.workflow), value] : []));
  return found.find(isApiFormat) ?? found.find(isEditorFormat);
}

function readApiFormat(value: unknown, path: string): Conversion {
  const graph = parseGraph(value, path, MAX_EDITOR_NODES);
  const titles = Object.entries(unwrapRequest(value) as object).flatMap(([id, { _meta }]) =>
    typeof _meta?.title === "string" ? [[id, _meta.title]] : [],
  );
  return { graph, titles: Object.fromEntries(titles), faults: new Map(), drawn: [] };
}

/** A class that was only renamed has the widgets that it had. */
async function lookUpRenamed(name: string, server: Server): Promise<NodeClass | undefined> {
  const nodeClass = await server.lookUpClass(name);
  const successor = nodeClass ? undefined : await findSuccessor(name, server);
  return successor && !successor.input_mapping ? server.lookUpClass(successor.new_node_id) : nodeClass;
}

async function readEditorFormat(value: unknown, path: string, server: Server): Promise<Conversion> {
  if (!server.comfy) {
    const cure = "Start it, or give its address with --comfyui";
    throw fileError(path, `is in the editor's format, which takes ComfyUI to read. ${cure}. Or: ${EXPORT}.`);
  }
  return convertWorkflow(value, (name) => lookUpRenamed(name, server)).catch((error) => {
    throw error instanceof ConversionError
      ? fileError(path, `cannot be converted: ${error.message}. ${error.cure ?? EXPORT}.`)
      : error;
  });
}

/** The workflow in any file that ComfyUI saves, in the API's format. */
export async function readWorkflowFile(path: string, server: Server): Promise<WorkflowFile> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) throw fileError(path, "is no file. --from takes a workflow, a picture, a video or a folder.");
  if (stats.size > MAX_MEDIA_BYTES) throw fileError(path, `is larger than ${MAX_MEDIA_BYTES} bytes.`);
  const bytes = await readFile(path);
  const isPicture = sizeOfFile(bytes) !== undefined;
  let value: unknown;
  if (isPicture || OTHER_MEDIA.test(bytes.toString("latin1", 0, 8))) {
    value = findEmbeddedWorkflow(bytes);
    const cure = "Other programs and websites strip it, and so does ComfyUI with --disable-metadata";
    if (!value)
      throw new NoWorkflow(`${path} holds no workflow that can be read. ${cure}. Use the workflow's own file.`);
  } else {
    if (stats.size > MAX_JSON_BYTES) throw fileError(path, `is larger than ${MAX_JSON_BYTES} bytes.`);
    value = parseJson(standardJson(decodeText(bytes, path)), path);
  }
  const conversion = isEditorFormat(value) ? await readEditorFormat(value, path, server) : readApiFormat(value, path);
  return { ...conversion, path, isPicture };
}
