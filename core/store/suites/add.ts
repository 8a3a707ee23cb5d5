import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SetupError } from "../../system/errors.ts";
import { placeholdersIn } from "../../tasks/placeholders.ts";
import { save } from "../results/files.ts";
import { draftMessage } from "./draft.ts";
import { fileError } from "./entries.ts";
import { nameOf } from "./read.ts";
import { type Reference, readReference } from "./sources/reference.ts";
import { offlineServer } from "./sources/server.ts";

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Writes a task's `texts`, by their paths in its folder, and the files that its reference loads. */
export async function writeTask(folder: string, texts: Record<string, string>, { files }: Reference): Promise<void> {
  for (const [path, text] of Object.entries(texts)) await save(join(folder, path), text);
  // Some prompts stress a word with double braces, which must not be taken for a parameter.
  const braced = placeholdersIn(Object.values(texts).join("\n")).map((word) => [word, [`{{${word}}}`]]);
  if (braced.length > 0) await save(join(folder, "task.json"), formatJson({ params: Object.fromEntries(braced) }));
  if (files.size > 0) await mkdir(join(folder, "files"), { recursive: true });
  for (const [name, bytes] of files) if (bytes) await save(join(folder, "files", name), bytes);
}

/** Starts a task to build the workflow in a file. Nothing is written over. */
export async function addTask(suite: string, name: string, from: string, server = offlineServer()): Promise<Reference> {
  const folder = join(suite, name);
  if (/^\.|[\\/]/.test(name))
    throw new SetupError(`A task's name is that of one folder, with no slash and no dot first; it is "${name}".`);
  nameOf(name, folder);
  if (existsSync(folder)) throw fileError(folder, "exists, and is left untouched. Choose another name.");
  const reference = await readReference(from, server);
  const { graph, ids } = reference;
  await writeTask(folder, { "solution.json": formatJson(graph), "task.md": draftMessage(graph, ids) }, reference);
  return reference;
}
