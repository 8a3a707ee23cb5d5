import { isObject, objectOf } from "../../record/json.ts";
import { hidePaths } from "../../record/paths.ts";
import type { Redact } from "../../record/redact.ts";
import type { Graph, GraphNode, Job, Picture } from "../../record/schema.ts";
import { resolve } from "../../tasks/graph/graph.ts";
import { type ApiGraph, type Client, type FileRef, filesOf, type HistoryEntry, viewPath } from "../client.ts";
import { ARENA_FOLDER, type ServerDisk, uploadFile } from "../disk.ts";
import { FILE_INPUTS, PREVIEWERS, SAVERS } from "../media-nodes.ts";
import { NODE_TABLE } from "../nodes/table.ts";
import { UNCACHED } from "./computation.ts";
import { Refused } from "./guard.ts";
import { omitHidden } from "./hidden-nodes.ts";

/** A folder that never exists. A file that the witness does not know is looked for there, so the server refuses it. */
const NOWHERE = "nowhere";

/** They take no prefix, so only a mark keeps the cache from giving one attempt's files to another. */
const TEMP_WRITERS = [...PREVIEWERS, "ImageCompare"];

/** What a server's answer may hold of its owner's machine. */
const PRIVATE_LISTS = ["traceback", "current_inputs", "current_outputs"];
const MESSAGES = ["exception_message", "details", "message"];

export function safeName(name: string): string {
  const base = name.replace(/^.*[\\/]/, "").replace(/[^\w.-]/g, "_");
  return (
    base
      .replace(/^\.+/, "")
      .replace(/\.{2,}/g, ".")
      .slice(-80) || "image"
  );
}

/**
 * An attempt's files. They live in a subfolder of the server's input and output folders, which its tools take for the
 * folders themselves: so they can name no file of anybody else's, and the cache never serves them another attempt's.
 */
export class AttemptFiles {
  readonly subfolder: string;
  readonly disk: ServerDisk;
  readonly #comfy: Client;
  readonly #uploads: FileRef[] = [];
  readonly #outputs: FileRef[] = [];
  readonly #known = new Map<string, { ref: FileRef; picture?: Picture }>();
  readonly #inText: RegExp;
  readonly #redact: Redact;

  constructor({ comfy, disk }: { comfy: Client; disk: ServerDisk }, attemptId: string, redact: Redact = String) {
    this.#comfy = comfy;
    this.disk = disk;
    this.#redact = redact;
    this.subfolder = `${ARENA_FOLDER}/${attemptId}`;
    this.#inText = new RegExp(`${ARENA_FOLDER}[\\\\/]+${attemptId}[\\\\/]*(${NOWHERE}[\\\\/]+)?`, "g");
  }

  /** `name` is what the attempt calls it. */
  add(ref: FileRef, picture?: Picture, name = ref.filename): void {
    this.#known.set(`${ref.type}/${name.normalize()}`, { ref, picture });
  }

  /** Gives the name that the server stored it under, which is another if the name was taken. */
  async upload(file: Blob, wanted: string, picture: Picture, overwrite = false): Promise<string> {
    const place = { subfolder: this.subfolder, type: "input" };
    const ref = { ...place, filename: await uploadFile(this.#comfy, file, { ...place, filename: wanted }, overwrite) };
    this.add(ref, picture);
    this.#uploads.push(ref);
    this.disk.add({ ref, bytes: file.size, isOwn: true });
    return ref.filename;
  }

  /** Undefined if the server does not have it. */
  async download(ref: FileRef): Promise<Uint8Array | undefined> {
    const response = await this.#comfy.request(viewPath(ref));
    if (!response.ok) return undefined;
    const bytes = new Uint8Array(await response.arrayBuffer());
    this.disk.noteSize(ref, bytes.length);
    return bytes;
  }

  /** Takes note of all that one of the attempt's jobs wrote. */
  noteOutputs(entry: HistoryEntry): void {
    for (const { node, ...ref } of filesOf(entry).filter(({ type }) => type !== "input")) {
      const isPreview = ref.type === "temp" && TEMP_WRITERS.includes(entry.prompt[2][node]?.class_type ?? "");
      this.#outputs.push(ref);
      this.disk.add({ ref, isOwn: isPreview || ref.subfolder.replaceAll("\\", "/") === this.subfolder });
    }
  }

  /** Empties what jobs have written since the last time, but for `kept`. */
  emptyOutputs(kept: FileRef[] = []): Promise<void> {
    const isKept = (ref: FileRef): boolean => kept.some((other) => viewPath(other) === viewPath(ref));
    return this.disk.empty(this.#outputs.splice(0).filter((ref) => !isKept(ref)));
  }

  emptyAll(): Promise<void> {
    return this.disk.empty([...this.#outputs.splice(0), ...this.#uploads.splice(0)]);
  }

  find(type: string, name: string): { ref: FileRef; picture?: Picture } | undefined {
    return this.#known.get(`${type}/${name.replace(/^.*[\\/]/, "").normalize()}`);
  }

  names(type: string): string[] {
    return [...this.#known.values()].filter(({ ref }) => ref.type === type).map(({ ref }) => ref.filename);
  }

  /**
   * The file that a loader names, as in "photo.png" or "photo.png [output]", and the input that names it. A custom node
   * is taken for a loader if its `image` names one of the attempt's files.
   */
  #named({ class_type, inputs }: GraphNode): { input: string; name: string; type: string } | undefined {
    const isLoader = FILE_INPUTS.has(class_type);
    const input = FILE_INPUTS.get(class_type) ?? "image";
    const value = inputs[input];
    if (typeof value !== "string") {
      if (isLoader && input in inputs) throw new Refused(`${class_type}'s ${input} must be a file name.`);
      return undefined;
    }
    const [, name = "", type = "input"] = value.match(/^(.*?)(?: \[(input|output|temp)\])?$/s) ?? [];
    return isLoader || (!NODE_TABLE.has(class_type) && this.find(type, name)) ? { input, name, type } : undefined;
  }

  /** An upload is stored under its safe name, and may be loaded by the one that it was sent with. */
  #loadable({ type, name }: { type: string; name: string }): ReturnType<AttemptFiles["find"]> {
    return this.find(type, name) ?? this.find(type, safeName(name));
  }

  loadedBy(node: GraphNode): Picture | undefined {
    const file = this.#named(node);
    return file && this.#loadable(file)?.picture;
  }

  /** What these nodes of a graph will load, by node. A file that is not known is left out. */
  loadedIn(graph: Graph, ids: string[]): Job["loaded"] {
    const loaded = ids.map((id) => [id, this.loadedBy(graph[id] as GraphNode)]);
    return Object.fromEntries(loaded.filter(([, picture]) => picture));
  }

  /** The graph as the server must get it. `added` are inputs that the arena puts on a node. */
  confine(graph: Graph, added?: (node: GraphNode) => object | undefined): ApiGraph {
    const confined = Object.entries(graph).map(([id, node]) => {
      const mark = TEMP_WRITERS.includes(node.class_type) && { [UNCACHED]: this.subfolder };
      const inputs: Graph[string]["inputs"] = { ...node.inputs, ...mark, ...added?.(node) };
      if (SAVERS.includes(node.class_type) && "filename_prefix" in inputs) {
        inputs.filename_prefix = `${this.subfolder}/${safeName(String(resolve(graph, inputs.filename_prefix) ?? ""))}`;
      }
      const file = this.#named(node);
      if (file) {
        const ref = this.#loadable(file)?.ref ?? {
          subfolder: `${this.subfolder}/${NOWHERE}`,
          filename: safeName(file.name),
        };
        const path = [ref.subfolder, ref.filename].filter(Boolean).join("/");
        inputs[file.input] = file.type === "input" ? path : `${path} [${file.type}]`;
      }
      return [id, { class_type: node.class_type, inputs }];
    });
    return Object.fromEntries(confined);
  }

  /** A server's answer as the attempt may see it: without the subfolder, marks, hidden nodes, tracebacks or paths. */
  reveal<T>(value: T): T {
    return this.#show("", value) as T;
  }

  #show(key: string, given: unknown, isInException = false): unknown {
    const item = omitHidden(key, given);
    if (key === UNCACHED && item === this.subfolder) return undefined;
    // Only beside an exception: a node may have any id.
    if (isInException && PRIVATE_LISTS.includes(key)) return isObject(item) ? {} : [];
    if (typeof item === "string") {
      const text = item.replace(this.#inText, "");
      return MESSAGES.includes(key) ? hidePaths(this.#redact(text)) : text;
    }
    if (Array.isArray(item)) return item.map((element) => this.#show("", element));
    if (!isObject(item)) return item;
    const isException = typeof item.exception_type === "string";
    const shown = Object.keys(item).map((name): [string, unknown] => [name, this.#show(name, item[name], isException)]);
    return objectOf(shown.filter(([, value]) => value !== undefined));
  }
}
