import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join, parse } from "node:path";
import { canonical } from "../../record/json.ts";
import { MAX_SCENARIOS } from "../../record/schema.ts";
import { oneLine, plural } from "../../record/text.ts";
import { SetupError } from "../../system/errors.ts";
import { drawChanges, listNotes } from "../../tasks/changes/draw.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { streamOf } from "../../tasks/random.ts";
import { formatJson, writeTask } from "./add.ts";
import { FolderReader, fileError } from "./entries.ts";
import { isFolder } from "./read.ts";
import { type Reference, readReference } from "./sources/reference.ts";
import type { Server } from "./sources/server.ts";
import { NoWorkflow } from "./sources/workflow-file.ts";
import { readTask } from "./task.ts";
import { readTaskFiles } from "./task-files.ts";

/** So that the near misses fit in wrong/. */
export const MAX_CHANGES = 30;
const MAX_NAME_STEM = 50;
const WORKFLOW_FILE = /\.(json|a?png|webp|jpe?g|gif|avif|mp4|m4v|mov|webm|mkv)$/i;
const ATTACHED = "workflow.json";

/** What became of one file. */
export interface Outcome {
  file: string;
  result: "added" | "exists" | "skipped" | "refused";
  /** The task's name, or why there is none. */
  detail: string;
  reference?: Reference;
}

/** A task's name for each file: its stem, and its extension or a number too if an earlier file has that stem. */
function nameTasks(files: string[]): Map<string, string> {
  const taken = new Set<string>();
  const names = files.map((file): [string, string] => {
    const { name, ext } = parse(file.normalize());
    const stem = oneLine(name.slice(0, MAX_NAME_STEM)).replace(/[<>:"\\|?*,]|[. ]$|^\./g, "-") || "workflow";
    let free = taken.has(stem.toLowerCase()) ? `${stem}-${ext.slice(1)}` : stem;
    for (let copy = 2; taken.has(free.toLowerCase()); copy++) free = `${stem}-${copy}`;
    taken.add(free.toLowerCase());
    return [file, free];
  });
  return new Map(names);
}

/** One node a line, which costs a model half the tokens of indented JSON. */
function formatAttachment(workflow: Workflow): string {
  const lines = Object.entries(workflow).map(([id, node]) => `  ${JSON.stringify(id)}: ${JSON.stringify(node)}`);
  return `{\n${lines.join(",\n")}\n}\n`;
}

/** The texts of a task that asks for changes to a workflow, by their paths. */
function draftChanges(reference: Reference, name: string, count: number): Record<string, string> {
  const { graph, titles, classes, notes } = reference;
  const nodes = Object.entries(graph).map(([id, node]) => [
    id,
    titles[id] ? { ...node, _meta: { title: titles[id] } } : node,
  ]);
  const workflow: Workflow = Object.fromEntries(nodes);
  const random = streamOf(1, name);
  const { changes, changed, without } = drawChanges(workflow, { count, random, classes, mayUseIds: true });
  if (changes.length === 0) throw new SetupError("has nothing that a change could be asked of.");
  if (changes.length < count) notes.push(`It has room for only ${plural(changes.length, "change")}.`);
  const asked = changes.length > 1 ? "these changes to it, in this order" : "this change to it";
  const misses = changes.map((_change, index) => [`wrong/without-${index + 1}.json`, formatJson(without(index))]);
  return {
    "task.md": `My workflow is attached as ${ATTACHED}. Please make ${asked}, leave all else as it is, and run the result.\n\n${listNotes(changes)}\n`,
    "solution.json": formatJson(changed),
    [`files/${ATTACHED}`]: formatAttachment(workflow),
    ...Object.fromEntries(misses),
  };
}

/** Leaves no task that would keep the whole suite from being read. */
async function writeReadableTask(suite: string, name: string, reference: Reference, count: number): Promise<void> {
  const absent = [...reference.files].flatMap(([file, bytes]) => (bytes ? [] : [file]));
  if (absent.length > 0)
    throw new SetupError(`loads ${absent.join(", ")}. Put that in ComfyUI's input folder, or beside the workflow.`);
  const folder = join(suite, name);
  try {
    await writeTask(folder, draftChanges(reference, name, count), reference);
    readTask(name, readTaskFiles(new FolderReader(suite), folder));
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

/** Makes a task of each workflow in the folder `from`, which asks for `count` changes. Nothing is written over. */
export async function addFolder(suite: string, from: string, count: number, server: Server): Promise<Outcome[]> {
  if (existsSync(suite) && !isFolder(suite)) throw fileError(suite, "is a file, and a suite is a folder.");
  const list = async (folder: string): Promise<string[]> =>
    (await readdir(folder)).filter((name) => !name.startsWith(".")).sort();
  const files = await list(from);
  const names = nameTasks(files.filter((file) => WORKFLOW_FILE.test(file)));
  const existing = existsSync(suite) ? await list(suite) : [];
  const taken = new Set(existing.map((name) => name.normalize().toLowerCase()));
  let room = MAX_SCENARIOS - existing.filter((name) => isFolder(join(suite, name))).length;
  /** The first file of each graph. The pictures of one batch all hold the same. */
  const firstFiles = new Map<string, string>();

  const addFile = async (file: string, path: string): Promise<Omit<Outcome, "file">> => {
    const name = names.get(file);
    if (isFolder(path)) return { result: "skipped", detail: "is a folder, which takes a --from of its own." };
    if (!name) return { result: "skipped", detail: "is no JSON, picture or video." };
    const isTaken = taken.has(name.toLowerCase());
    if (!isTaken && room <= 0) throw new SetupError(`finds the suite full, at ${MAX_SCENARIOS} tasks.`);
    const reference = await readReference(path, server);
    const key = canonical(reference.graph);
    const twin = firstFiles.get(key);
    if (twin) return { result: "skipped", detail: `has the same workflow as ${twin}.` };
    if (!isTaken) await writeReadableTask(suite, name, reference, count);
    firstFiles.set(key, file);
    if (isTaken) return { result: "exists", detail: `${join(suite, name)} is left untouched.` };
    room -= 1;
    return { result: "added", detail: join(suite, name), reference };
  };

  const outcomes: Outcome[] = [];
  for (const file of files) {
    const path = join(from, file);
    try {
      outcomes.push({ file, ...(await addFile(file, path)) });
    } catch (error) {
      if (!(error instanceof SetupError || (error instanceof Error && "syscall" in error))) throw error;
      const result = error instanceof NoWorkflow ? "skipped" : "refused";
      outcomes.push({ file, result, detail: error.message.replace(`${path} `, "") });
    }
  }
  return outcomes;
}
