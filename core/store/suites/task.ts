import { join } from "node:path";
import { z } from "zod";
import { describeIssues } from "../../record/json.ts";
import { MAX_NAME, type ManifestTask, ParamValue } from "../../record/schema.ts";
import { parseHandWrittenJson } from "../../system/user-text.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { fillJson, fillText, placeholdersIn } from "../../tasks/placeholders.ts";
import type { Params } from "../../tasks/suite.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import { fileError, namingFile } from "./entries.ts";
import { parseGraph, parseJson, withOwnInputs, withoutViewers } from "./graph-file.ts";
import { inferListing } from "./listing.ts";
import { type TaskFiles, type TextFile, turnSuffix } from "./task-files.ts";

const MAX_PARAMS = 32;
const MAX_VALUES = 100;
/** The values that one attempt draws, which its record holds whole. */
const MAX_DRAWN_LENGTH = 4_000;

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
});

function parseTaskSettings({ settings }: TaskFiles): z.infer<typeof TaskSettings> {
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

export function listTextFiles({ turns, texts }: TaskFiles): TextFile[] {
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
  const { graph, inputs } = fillGraph(solution, params);
  const absent = inputs.find((input) => !pictures.some(({ name }) => name === input));
  if (absent === undefined) return graph;
  const alike = pictures.find(({ name }) => name.toLowerCase() === absent.toLowerCase());
  const cure = alike ? `It has ${alike.name}: spell the two alike` : "Copy it there from ComfyUI's input folder";
  throw fileError(solution.path, `loads ${absent}, which is not in ${join(folder, "files")}. ${cure}.`);
}

/** What a task's files say, for the values drawn. */
export function commissionOf(files: TaskFiles, params: Params): TaskSpec {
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
    pictures: Object.fromEntries(files.pictures.map(({ name, bytes }) => [name, { bytes }])),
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

/** A task's entry in the manifest. Whatever is wrong with its files is found here, and not on some later seed. */
export function describeTask(id: string, files: TaskFiles): ManifestTask {
  const { level, params, impossible, listing } = parseTaskSettings(files);
  const task: ManifestTask = { id, level, turns: files.turns.length, params };
  if (impossible !== undefined) {
    task.impossible = impossible;
    const known =
      listing ??
      inferListing(
        impossible,
        listTextFiles(files)
          .map(({ text }) => text)
          .join("\n"),
      );
    if (known) task.listing = known;
  }
  checkPlaceholders(files, task);
  checkTurns(files, task);
  for (const draw of coveringDraws(task)) commissionOf(files, draw);
  return task;
}
