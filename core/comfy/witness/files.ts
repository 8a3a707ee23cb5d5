import { z } from "zod";
import { isObject } from "../../record/json.ts";
import { hidePaths } from "../../record/paths.ts";
import type { Redact } from "../../record/redact.ts";
import type { Graph, GraphNode, Picture } from "../../record/schema.ts";
import { resolve } from "../../tasks/graph/graph.ts";
import type { ApiGraph, Client, FileRef } from "../client.ts";
import { NODE_TABLE } from "../nodes/table.ts";
import { IMAGE_LOADERS, Refused } from "./guard.ts";

const ARENA_FOLDER = "comfy-arena";
/** A folder that never exists. A file that the witness does not know is looked for there, so the server refuses it. */
const NOWHERE = "nowhere";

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
  readonly #known = new Map<string, { ref: FileRef; picture?: Picture }>();
  readonly #inText: RegExp;
  readonly #redact: Redact;

  constructor(attemptId: string, redact: Redact = String) {
    this.#redact = redact;
    this.subfolder = `${ARENA_FOLDER}/${attemptId}`;
    this.#inText = new RegExp(`${ARENA_FOLDER}[\\\\/]+${attemptId}[\\\\/]*(${NOWHERE}[\\\\/]+)?`, "g");
  }

  /** `name` is what the attempt calls it. */
  add(ref: FileRef, picture?: Picture, name = ref.filename): void {
    this.#known.set(`${ref.type}/${name.normalize()}`, { ref, picture });
  }

  /** Gives the name that the server stored it under, which is another if the name was taken. */
  async upload(comfy: Client, file: Blob, wanted: string, picture: Picture, overwrite = false): Promise<string> {
    const form = new FormData();
    form.set("image", file, wanted);
    form.set("subfolder", this.subfolder);
    form.set("overwrite", String(overwrite));
    const response = await comfy.request("/upload/image", { method: "POST", body: form });
    const { name } = await comfy.parse(response, z.object({ name: z.string() }));
    this.add({ filename: name, subfolder: this.subfolder, type: "input" }, picture);
    return name;
  }

  find(type: string, name: string): { ref: FileRef; picture?: Picture } | undefined {
    return this.#known.get(`${type}/${name.replace(/^.*[\\/]/, "").normalize()}`);
  }

  names(type: string): string[] {
    return [...this.#known.values()].filter(({ ref }) => ref.type === type).map(({ ref }) => ref.filename);
  }

  /**
   * The file that an image-loading node names, as in "photo.png" or "photo.png [output]". A custom node is taken for a
   * loader if its `image` names one of the attempt's files.
   */
  #named({ class_type, inputs }: GraphNode): { name: string; type: string } | undefined {
    const isLoader = IMAGE_LOADERS.includes(class_type);
    if (typeof inputs.image !== "string") {
      if (isLoader && "image" in inputs) throw new Refused(`${class_type}'s image must be a file name.`);
      return undefined;
    }
    const [, name = "", type = "input"] = inputs.image.match(/^(.*?)(?: \[(input|output|temp)\])?$/s) ?? [];
    return isLoader || (!NODE_TABLE.has(class_type) && this.find(type, name)) ? { name, type } : undefined;
  }

  /** An upload is stored under its safe name, and may be loaded by the one that it was sent with. */
  #loadable({ type, name }: { type: string; name: string }): ReturnType<AttemptFiles["find"]> {
    return this.find(type, name) ?? this.find(type, safeName(name));
  }

  loadedBy(node: GraphNode): Picture | undefined {
    const file = this.#named(node);
    return file && this.#loadable(file)?.picture;
  }

  /** The graph as the server must get it. `added` are inputs that the arena puts on a node. */
  confine(graph: Graph, added?: (node: GraphNode) => object | undefined): ApiGraph {
    const confined = Object.entries(graph).map(([id, node]) => {
      const inputs = { ...node.inputs, ...added?.(node) };
      if (node.class_type === "SaveImage" && "filename_prefix" in inputs) {
        inputs.filename_prefix = `${this.subfolder}/${safeName(String(resolve(graph, inputs.filename_prefix) ?? ""))}`;
      }
      const file = this.#named(node);
      if (file) {
        const ref = this.#loadable(file)?.ref ?? {
          subfolder: `${this.subfolder}/${NOWHERE}`,
          filename: safeName(file.name),
        };
        const path = [ref.subfolder, ref.filename].filter(Boolean).join("/");
        inputs.image = file.type === "input" ? path : `${path} [${file.type}]`;
      }
      return [id, { class_type: node.class_type, inputs }];
    });
    return Object.fromEntries(confined);
  }

  /** A server's answer as the attempt may see it: without the subfolder, tracebacks or paths. */
  reveal<T>(value: T): T {
    const inText = this.#inText;
    const redact = this.#redact;
    return JSON.parse(JSON.stringify(value), function (this: Record<string, unknown>, key, item: unknown) {
      // Only beside an exception: a node may have any id.
      if (PRIVATE_LISTS.includes(key) && typeof this.exception_type === "string") return isObject(item) ? {} : [];
      if (typeof item !== "string") return item;
      const text = item.replace(inText, "");
      return MESSAGES.includes(key) ? hidePaths(redact(text)) : text;
    });
  }
}
