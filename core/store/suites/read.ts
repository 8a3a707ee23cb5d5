import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { describeIssues } from "../../record/json.ts";
import { MAX_SCENARIOS, Manifest, type ManifestTask, ScenarioId } from "../../record/schema.ts";
import type { Suite } from "../../tasks/suite.ts";
import { type Contents, manifestSuite } from "../../tasks/suites/manifest.ts";
import { graphsOf } from "../../tasks/task-spec.ts";
import { type Entry, FolderReader, fileError } from "./entries.ts";
import { coveringDraws, type FolderTask, readTask } from "./task.ts";
import { readTaskFiles, type TextFile } from "./task-files.ts";

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** A suite's name and a task's id are their folders' names. */
export function nameOf(name: string, path: string): string {
  if (ScenarioId.safeParse(name).success) return name;
  throw fileError(path, "needs a name of 1 to 64 characters, on one line. Rename it.");
}

/** Of all that the suite is made of. A change to how this is made would part every folder from its earlier results. */
function hashSuite(tasks: FolderTask[]): string {
  const hash = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");
  const named = (files: TextFile[]): string[][] => files.map(({ name, text }) => [name, hash(text)]);
  const parts = tasks.map(({ entry, hasFreeSeeds, files: { turns, settings, texts, pictures } }) => [
    entry.id,
    turns.map(({ message, solution, right, wrong }) => [
      hash(message.text),
      hash(solution?.text ?? ""),
      named(right),
      named(wrong),
    ]),
    hash(settings?.text ?? ""),
    named(texts),
    pictures.map(({ name, bytes }) => [name, hash(bytes)]),
    // The same files were once judged with their seeds fixed.
    ...(hasFreeSeeds ? ["free seeds"] : []),
  ]);
  return hash(JSON.stringify(parts));
}

function findTaskFolders(reader: FolderReader, folder: string): Entry[] {
  const entries = reader.list(folder);
  if (entries.some(({ name }) => name.toLowerCase() === "task.md"))
    throw fileError(folder, "is one task. A suite is the folder that holds such folders: name that one.");
  // A results folder may well be kept beside the tasks.
  const isResults = ({ path }: Entry): boolean =>
    ["folder.json", "journal"].some((name) => existsSync(join(path, name)));
  const tasks = entries.filter((entry) => entry.isFolder && !isResults(entry));
  if (tasks.length === 0) throw fileError(folder, "holds no task. `comfy-arena suite add` starts one from a workflow.");
  if (tasks.length > MAX_SCENARIOS)
    throw fileError(folder, `holds ${tasks.length} tasks, and the limit is ${MAX_SCENARIOS}. Split it.`);
  return tasks;
}

/** What tools render with when they are told no checkpoint. */
function findCheckpoint(tasks: ManifestTask[], contents: Map<string, Contents>): string | undefined {
  const specs = tasks.flatMap((task) => contents.get(task.id)?.(coveringDraws(task)[0] ?? {}) ?? []);
  const nodes = specs.flatMap(graphsOf).flatMap((graph) => Object.values(graph));
  return nodes.map(({ inputs }) => inputs.ckpt_name).find((name) => typeof name === "string");
}

/** Reads the whole folder at once, so that a run plays what its digest says. Throws a SetupError that names the file. */
export function readSuiteFolder(folder: string): Suite {
  const name = nameOf(basename(resolve(folder)).normalize(), folder);
  const reader = new FolderReader(folder);
  const read = findTaskFolders(reader, folder).map(({ name, path }) =>
    readTask(nameOf(name, path), readTaskFiles(reader, path)),
  );
  const tasks = read.map(({ entry }) => entry).sort((a, b) => a.level - b.level);
  const manifest = Manifest.safeParse({ manifestVersion: 1, digest: hashSuite(read), tasks });
  if (!manifest.success) throw fileError(folder, `is too large: ${describeIssues(manifest.error)}. Split it.`);
  const contents = new Map(read.map((task) => [task.entry.id, task.contents]));
  return {
    ...manifestSuite(name, manifest.data, contents),
    folder: resolve(folder),
    checkpoint: findCheckpoint(tasks, contents),
  };
}
