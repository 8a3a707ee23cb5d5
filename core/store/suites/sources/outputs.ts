import { basename, posix } from "node:path";
import type { ApiGraph, NodeClass } from "../../../comfy/client.ts";
import { slotsOf } from "../../../comfy/inputs.ts";
import { SAVERS } from "../../../comfy/media-nodes.ts";
import { fileError } from "../entries.ts";
import { EXPORT, linkedIds } from "../graph-file.ts";
import { isEnforced } from "./upgrade.ts";
import type { WorkflowFile } from "./workflow-file.ts";

const SOUND_OR_3D = /^(Save|Preview).*(Audio|GLB|3D|Splat|PointCloud)/;
const CLIP_SETTINGS = ["fps", "frame_rate"];

type Classes = Map<string, NodeClass>;
type Entry = [id: string, node: ApiGraph[string]];

function nameNode(graph: ApiGraph, id: string): string {
  return `node ${id} (${graph[id]?.class_type})`;
}

/** The nodes that a saved picture comes from, each after those that feed it. */
function listUpstreamIds(graph: ApiGraph, outputs: Entry[]): string[] {
  const [ordered, entered] = [new Set<string>(), new Set<string>()];
  const visit = (id: string): void => {
    if (entered.has(id) || !Object.hasOwn(graph, id)) return;
    entered.add(id);
    for (const input of Object.values(graph[id]?.inputs ?? {})) if (Array.isArray(input)) visit(String(input[0]));
    ordered.add(id);
  };
  for (const [id] of outputs) visit(id);
  return [...ordered];
}

function getPictureLink({ inputs }: ApiGraph[string]): unknown[] | undefined {
  return [inputs.images, inputs.image].find(Array.isArray);
}

function isClipSaver({ class_type, inputs }: ApiGraph[string]): boolean {
  return /video|anim/i.test(class_type) || CLIP_SETTINGS.some((name) => name in inputs);
}

/** Video Helper Suite's saver, where it only makes a video of the frames that it gets. */
function isPlainVideoCombine({ class_type, inputs }: ApiGraph[string]): boolean {
  const { frame_rate, format, pingpong, loop_count, vae } = inputs;
  const isVideo = frame_rate !== undefined && String(format).startsWith("video/");
  return class_type === "VHS_VideoCombine" && isVideo && !pingpong && !loop_count && !vae;
}

/** The saver itself if it can be judged, or else core nodes that save what it takes. */
function toJudgedSaver([id, node]: Entry): Entry[] {
  const isDeep = node.class_type === "SaveImageAdvanced" && node.inputs["format.bit_depth"] !== "8-bit";
  if (SAVERS.includes(node.class_type) && !isDeep) return [[id, node]];
  const { filename_prefix: prefix, frame_rate: fps, audio } = node.inputs;
  const [filename_prefix, images] = [typeof prefix === "string" ? prefix : "ComfyUI", getPictureLink(node)];
  if (!isPlainVideoCombine(node)) return [[id, { class_type: "SaveImage", inputs: { filename_prefix, images } }]];
  const maker = `${id}:video`;
  return [
    [maker, { class_type: "CreateVideo", inputs: { images, fps, ...(Array.isArray(audio) && { audio }) } }],
    [id, { class_type: "SaveVideo", inputs: { filename_prefix, video: [maker, 0], format: "auto", codec: "auto" } }],
  ];
}

/** The nodes that lack an input, as one behind a muted node does. ComfyUI skips every output that needs one. */
function findGaps({ graph, faults }: WorkflowFile, classes: Classes): Map<string, string> {
  const gaps = Object.entries(graph).flatMap(([id, { class_type, inputs }]): [string, string][] => {
    const nodeClass = classes.get(class_type);
    const slots = nodeClass ? slotsOf(nodeClass, inputs) : [];
    const absent =
      slots.find((slot) => isEnforced(slot) && inputs[slot.name] === undefined)?.name ??
      Object.keys(inputs).find((name) => isDangling(graph, inputs[name]));
    return absent && !faults.has(id) ? [[id, `${nameNode(graph, id)} has nothing for its input ${absent}`]] : [];
  });
  return new Map(gaps);
}

function isDangling(graph: ApiGraph, value: unknown): boolean {
  return Array.isArray(value) && typeof value[0] === "string" && typeof value[1] === "number" && !graph[value[0]];
}

/** Whether the file has the name that one of the savers gives. Nothing else in it tells which output wrote it. */
function isNamedBySaver(path: string, savers: Entry[]): boolean {
  const stem = basename(path).match(/^(.*)_\d{5,}_/)?.[1];
  return savers.some(([, { inputs }]) => posix.basename(String(inputs.filename_prefix)) === stem);
}

function chooseOutputs({ graph, path, isPicture }: WorkflowFile, outputs: Entry[], running: Entry[]): Entry[] {
  const isSaver = ([, node]: Entry): boolean =>
    SAVERS.includes(node.class_type) ||
    isPlainVideoCombine(node) ||
    (/save/i.test(node.class_type) && getPictureLink(node) !== undefined && !isClipSaver(node));
  const savers = running.filter(isSaver);
  const previews = running.filter(([, { class_type }]) => class_type === "PreviewImage");
  if (savers.length > 0) {
    if (!isPicture || isNamedBySaver(path, savers)) return savers;
    // The picture may be a preview's. One of a step on the way to a saver is in the task as it is.
    const saved = listUpstreamIds(graph, savers);
    return [...savers, ...previews.filter(([, node]) => !saved.includes(String(getPictureLink(node)?.[0])))];
  }
  const [other] = outputs.find(([, { class_type }]) => SOUND_OR_3D.test(class_type)) ?? [];
  if (other)
    throw fileError(path, `makes sound or 3D, in ${nameNode(graph, other)}. Only pictures and video can be judged.`);
  const [clip] = running.find(([, node]) => getPictureLink(node) && isClipSaver(node)) ?? [];
  if (clip)
    throw fileError(path, `saves its clip with ${nameNode(graph, clip)}, which cannot be judged. Use Save Video.`);
  return previews;
}

/** The part of a workflow that makes what it saves, each node after those that feed it, and what was done to get it. */
export function extractSavingPart(
  file: WorkflowFile,
  classes: Classes,
): { graph: ApiGraph; ids: string[]; notes: string[] } {
  const { graph, path, faults } = file;
  const linked = linkedIds(graph);
  const outputs = Object.entries(graph).filter(
    ([id, { class_type, inputs }]) =>
      SAVERS.includes(class_type) ||
      (!linked.has(id) && (classes.get(class_type)?.output_node ?? Object.values(inputs).some(Array.isArray))),
  );
  const nodeGaps = findGaps(file, classes);
  const findGap = (output: Entry) => listUpstreamIds(graph, [output]).flatMap((id) => nodeGaps.get(id) ?? [])[0];
  const gaps = new Map(outputs.map((output) => [output[0], findGap(output)]));
  const running = outputs.filter(([id]) => !gaps.get(id));
  const chosen = chooseOutputs(file, outputs, running);
  if (chosen.length === 0) {
    const gap = [...gaps.values()].find(Boolean);
    throw fileError(
      path,
      gap ? `has no saver that can run: ${gap}.` : "saves no picture or video. Add a Save Image node.",
    );
  }

  const whole = { ...graph, ...Object.fromEntries(chosen.flatMap(toJudgedSaver)) };
  const ids = listUpstreamIds(whole, chosen);
  const swapped = ids.filter((id) => id in graph && whole[id] !== graph[id]);
  const faulty = ids.find((id) => faults.has(id) && !swapped.includes(id));
  if (faulty) throw fileError(path, `cannot be converted: ${faults.get(faulty)}. ${EXPORT}, where it runs.`);

  const leftOut = outputs.flatMap(([id]) => {
    const cause = gaps.get(id) ? `, which cannot run: ${gaps.get(id)}` : "";
    return ids.includes(id) ? [] : `Left out the output of ${nameNode(graph, id)}${cause}.`;
  });
  return {
    graph: Object.fromEntries(Object.entries(whole).filter(([id]) => ids.includes(id))),
    ids,
    notes: [...swapped.map((id) => `A ${whole[id]?.class_type} stands in for ${nameNode(graph, id)}.`), ...leftOut],
  };
}
