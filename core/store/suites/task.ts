import { join } from "node:path";
import { z } from "zod";
import { readMetadata, removeMetadata } from "../../comfy/metadata.ts";
import { hasFreeInput, isSeed, listSettings, SEED } from "../../episode/references/free-inputs.ts";
import { mentionsValue, speaksOfSeed } from "../../episode/references/mentions.ts";
import { describeIssues } from "../../record/json.ts";
import { MAX_NAME, type ManifestTask, ParamValue } from "../../record/schema.ts";
import { parseHandWrittenJson } from "../../system/user-text.ts";
import { asGraph } from "../../tasks/changes/edits.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { fillJson, fillText, placeholdersIn } from "../../tasks/placeholders.ts";
import type { Params } from "../../tasks/suite.ts";
import type { Contents } from "../../tasks/suites/manifest.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import { fileError, namingFile } from "./entries.ts";
import { parseGraph, parseJson, withOwnInputs, withoutViewers } from "./graph-file.ts";
import { inferListing } from "./listing.ts";
import { type TaskFiles, type TextFile, turnSuffix } from "./task-files.ts";

const MAX_PARAMS = 32;
const MAX_VALUES = 100;
/** The values that one attempt draws, which its record holds whole. */
const MAX_DRAWN_LENGTH = 4_000;

const MAX_FREE = 100;
/** A text that has a number this long means it, whatever it calls it. */
const LONG_SEED = /^\d{5,}$/;

const Values = z.array(ParamValue, { error: "must be a list of texts, numbers or booleans" }).min(1).max(MAX_VALUES);
const TaskSettings = z.strictObject({
  level: z.coerce
    .number()
    .pipe(z.literal([1, 2, 3], { error: "must be 1, 2 or 3" }))
    .default(1),
  params: z
    .record(
      z.string().max(MAX_NAME),
      z.preprocess((value) => [value].flat(), Values),
    )
    .default({}),
  impossible: z.string({ error: "must be the name of what is missing" }).trim().min(1).max(100).optional(),
  listing: z
    .string()
    .regex(/^[a-z0-9_]{1,64}$/)
    .optional(),
  free: z
    .array(z.string().max(MAX_NAME), { error: 'must be a list of inputs, such as ["seed", "3.steps"]' })
    .max(MAX_FREE)
    .default([]),
  keepMetadata: z.boolean({ error: "must be true or false" }).default(false),
});
type TaskSettings = z.infer<typeof TaskSettings>;

/** A task as its folder gives it. */
export interface FolderTask {
  /** Its pictures are as a model gets them. */
  files: TaskFiles;
  entry: ManifestTask;
  /** Its words name no seed, so any will do. */
  hasFreeSeeds: boolean;
  contents: Contents;
}

function parseTaskSettings({ settings }: TaskFiles): TaskSettings {
  const path = settings?.path ?? "";
  const parsed = TaskSettings.safeParse(settings ? namingFile(path, () => parseHandWrittenJson(settings.text)) : {});
  if (!parsed.success) {
    const example = '{"level": 2, "params": {"steps": [6, 7]}, "impossible": "NAME"}';
    throw fileError(path, `is not valid: ${describeIssues(parsed.error)}. It looks like ${example}.`);
  }
  const lists = Object.values(parsed.data.params);
  const longest = lists.reduce((sum, values) => sum + Math.max(...values.map((value) => String(value).length)), 0);
  if (lists.length > MAX_PARAMS || longest > MAX_DRAWN_LENGTH)
    throw fileError(path, `may have ${MAX_PARAMS} params, of which one draw takes ${MAX_DRAWN_LENGTH} characters.`);
  return parsed.data;
}

function listTextFiles({ turns, texts }: TaskFiles): TextFile[] {
  return [
    ...turns.flatMap(({ message, solution, right, wrong }) => [message, solution ?? [], right, wrong].flat()),
    ...texts,
  ];
}

function checkPlaceholders(files: TaskFiles, { params, impossible = "" }: ManifestTask): void {
  for (const { path, text } of [...listTextFiles(files), { path: join(files.folder, "task.json"), text: impossible }]) {
    const unknown = placeholdersIn(text).find((name) => !Object.hasOwn(params, name));
    if (unknown)
      throw fileError(
        path,
        `has {{${unknown}}}, which is not among the params. Give its values in task.json: {"params": {"${unknown}": [...]}}.`,
      );
  }
}

function checkTurns({ folder, turns }: TaskFiles, { impossible }: ManifestTask): void {
  turns.forEach(({ message, solution, right }, turn) => {
    if (!message.text.trim()) throw fileError(message.path, "is empty. Write the user's message in it.");
    const isImpossible = impossible !== undefined && turn === turns.length - 1;
    const unwanted = isImpossible && (solution ?? right[0]);
    if (unwanted) throw fileError(unwanted.path, 'solves what task.json calls impossible. Remove it, or "impossible".');
    if (!isImpossible && !solution) {
      const cure =
        'Put the reference there, as ComfyUI\'s Export (API) writes it, or name in task.json what is "impossible"';
      throw fileError(join(folder, `solution${turnSuffix(turn)}.json`), `is missing. ${cure}.`);
    }
  });
}

function fillGraph({ text, path }: TextFile, params: Params): ReturnType<typeof withOwnInputs> {
  return withOwnInputs(withoutViewers(parseGraph(parseJson(fillJson(text, params), path), path)));
}

function fillReference(solution: TextFile, params: Params, { folder, pictures }: TaskFiles): Workflow {
  const { graph, loaded } = fillGraph(solution, params);
  const absent = loaded.find((file) => !pictures.some(({ name }) => name === file.name))?.name;
  if (absent === undefined) return graph;
  const alike = pictures.find(({ name }) => name.toLowerCase() === absent.toLowerCase());
  const cure = alike ? `It has ${alike.name}: spell the two alike` : "Copy it there from ComfyUI's input folder";
  throw fileError(solution.path, `loads ${absent}, which is not in ${join(folder, "files")}. ${cure}.`);
}

/** What a task's texts and graphs say, for the values drawn. */
function fillTask(files: TaskFiles, params: Params): TaskSpec {
  const named = (graphs: TextFile[]): Record<string, Workflow> =>
    Object.fromEntries(graphs.map((file) => [file.name, fillGraph(file, params).graph]));
  const fill = ({ name, text }: TextFile): string => (/\.json$/i.test(name) ? fillJson : fillText)(text, params);
  return {
    turns: files.turns.map(({ message, solution, right, wrong }) => ({
      message: fill(message).trim(),
      reference: solution && fillReference(solution, params, files),
      right: named(right),
      wrong: named(wrong),
    })),
    texts: Object.fromEntries(files.texts.map((file) => [file.name, fill(file)])),
  };
}

/** Draws that have every value of every parameter among them. */
export function coveringDraws({ params }: ManifestTask): Params[] {
  const lists = Object.entries(params);
  const length = Math.max(1, ...lists.map(([, values]) => values.length));
  return Array.from({ length }, (_, index) =>
    Object.fromEntries(lists.map(([name, values]) => [name, values[index % values.length] ?? ""])),
  );
}

function findListing(files: TaskFiles, impossible: string): string {
  const texts = listTextFiles(files).map(({ text }) => text);
  const listing = inferListing(impossible, texts.join("\n"));
  if (listing) return listing;
  throw fileError(
    join(files.folder, "task.json"),
    `does not say where ${impossible} would be listed, so a guess could not be told from a look. Add "listing": a model folder such as "loras" or "upscale_models", or "nodes", "samplers" or "input".`,
  );
}

function listReferences(specs: TaskSpec[]): Workflow[] {
  return specs.flatMap(({ turns }) => turns.flatMap(({ reference }) => (reference ? [reference] : [])));
}

function checkFree({ folder }: TaskFiles, free: string[], specs: TaskSpec[]): void {
  const unknown = free.find((name) => !listReferences(specs).some((graph) => hasFreeInput(graph, [name])));
  if (unknown !== undefined)
    throw fileError(
      join(folder, "task.json"),
      `calls "${unknown}" free, but no solution gives such an input a text, a number or a boolean. Name an input, as in "steps", or a node's id and its input, as in "3.steps".`,
    );
}

/** Whether the references have seeds, and nothing that a model can read speaks of one. */
function hasUnspokenSeeds(specs: TaskSpec[], withMetadata: TaskFiles["pictures"]): boolean {
  const settings = listReferences(specs).flatMap((graph) => listSettings(asGraph(graph)));
  const seeds = settings.filter(({ name }) => isSeed(name)).map(({ value }) => String(value));
  const long = [...new Set(seeds)].filter((seed) => LONG_SEED.test(seed));
  const speaks = (text: string): boolean => speaksOfSeed(text) || long.some((seed) => mentionsValue(text, seed));
  const words = specs.flatMap(({ turns, texts = {} }) => [
    ...turns.map(({ message }) => message),
    ...Object.values(texts),
  ]);
  if (seeds.length === 0 || words.some(speaks)) return false;
  for (const { bytes } of withMetadata) for (const text of readMetadata(bytes)) if (speaks(text)) return false;
  return true;
}

/** Whatever is wrong with a task's files is found here, and not on some later seed. */
export function readTask(id: string, written: TaskFiles): FolderTask {
  const { level, params, impossible, listing, free, keepMetadata } = parseTaskSettings(written);
  const entry: ManifestTask = { id, level, turns: written.turns.length, params };
  if (impossible !== undefined) entry.impossible = impossible;
  checkPlaceholders(written, entry);
  checkTurns(written, entry);
  if (impossible !== undefined) entry.listing = listing ?? findListing(written, impossible);
  const specs = coveringDraws(entry).map((draw) => fillTask(written, draw));
  checkFree(written, free, specs);
  const hasFreeSeeds = hasUnspokenSeeds(specs, keepMetadata ? written.pictures : []);

  const given = written.pictures.map(({ name, bytes }) => {
    const kept = keepMetadata ? bytes : removeMetadata(bytes);
    return { name, bytes: kept, lostMetadata: !kept.equals(bytes) };
  });
  const files = { ...written, pictures: given };
  const contents: Contents = (drawn) => ({
    ...fillTask(files, drawn),
    pictures: Object.fromEntries(given.map(({ name, ...source }) => [name, source])),
    free: hasFreeSeeds ? [...free, SEED] : free,
  });
  return { files, entry, hasFreeSeeds, contents };
}
