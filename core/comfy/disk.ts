import { z } from "zod";
import { figure, plural } from "../record/text.ts";
import type { Client, FileRef } from "./client.ts";

/** Holds the arena's files, in the server's input and output folders. */
export const ARENA_FOLDER = "comfy-arena";

const Uploaded = z.object({ name: z.string() });

/** Gives the name that the server stored the file under, which is another if the name was taken. */
export async function uploadFile(comfy: Client, file: Blob, ref: FileRef, overwrite: boolean): Promise<string> {
  const form = new FormData();
  form.set("image", file, ref.filename);
  form.set("subfolder", ref.subfolder);
  form.set("type", ref.type);
  form.set("overwrite", String(overwrite));
  const response = await comfy.request("/upload/image", { method: "POST", body: form });
  return (await comfy.parse(response, Uploaded)).name;
}

interface WrittenFile {
  ref: FileRef;
  /** Known once it has been sent or read. */
  bytes?: number;
  /** Whether it is certain that nothing but the arena uses it. A custom node may report any file. */
  isOwn: boolean;
}

function pathOf({ type, subfolder, filename }: FileRef): string {
  return [type, subfolder, filename].join("/");
}

function folderOf({ type, subfolder }: FileRef): string {
  return subfolder.startsWith(ARENA_FOLDER) ? `${type}/${ARENA_FOLDER}/` : `${type}/`;
}

/** The files that the arena has made on one server. ComfyUI's API deletes none, but an upload can empty one. */
export class ServerDisk {
  readonly #comfy: Client | undefined;
  readonly #full = new Map<string, WrittenFile>();
  readonly #emptied = { count: 0, folders: new Set<string>() };

  /** With no client it keeps no list and empties nothing, for a sandbox that drops its files by itself. */
  constructor(comfy?: Client) {
    this.#comfy = comfy;
  }

  add(file: WrittenFile): void {
    if (!this.#comfy) return;
    const path = pathOf(file.ref);
    this.#full.set(path, { ...this.#full.get(path), ...file });
  }

  noteSize(ref: FileRef, bytes: number): void {
    const file = this.#full.get(pathOf(ref));
    if (file) file.bytes = bytes;
  }

  /** Empties those of `refs` that are the arena's own. It gives up at the first failure, and never throws. */
  async empty(refs: FileRef[]): Promise<void> {
    try {
      for (const ref of refs) {
        if (!this.#comfy || !this.#full.get(pathOf(ref))?.isOwn) continue;
        await uploadFile(this.#comfy, new Blob([]), ref, true);
        if (this.#full.delete(pathOf(ref))) this.#emptied.count++;
        this.#emptied.folders.add(folderOf(ref));
      }
    } catch {
      // What is still full is counted among the leftovers.
    }
  }

  emptyAll(): Promise<void> {
    return this.empty([...this.#full.values()].map(({ ref }) => ref));
  }

  /** How much is left on the server, and where. Undefined if nothing was written. */
  describeLeftovers(): string | undefined {
    const list = (folders: Iterable<string>): string => [...new Set(folders)].sort().join(", ");
    const full = [...this.#full.values()];
    const megabytes = figure(full.reduce((sum, { bytes = 0 }) => sum + bytes, 0) / 1e6);
    const size = `${full.some(({ bytes }) => bytes === undefined) ? "at least " : ""}${megabytes} MB`;
    const { count, folders } = this.#emptied;
    const parts = [
      full.length > 0 && `${plural(full.length, "file")} of ${size} in ${list(full.map(({ ref }) => folderOf(ref)))}`,
      count > 0 && `${plural(count, "empty file")} in ${list(folders)}`,
    ].filter(Boolean);
    if (parts.length === 0) return undefined;
    return `Left in ComfyUI's folders: ${parts.join("; ")}. Its API deletes nothing, but you may.`;
  }
}
