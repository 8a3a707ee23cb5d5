import { join } from "node:path";
import { createClassLookup } from "../core/comfy/classes.ts";
import { createClient, SystemStats } from "../core/comfy/client.ts";
import { startSandbox } from "../core/comfy/sandbox/sandbox.ts";
import { plural, shellWord } from "../core/record/text.ts";
import type { Typed } from "../core/run/options.ts";
import { parseBaseSettings } from "../core/run/settings.ts";
import { whole } from "../core/run/typed.ts";
import { addTask } from "../core/store/suites/add.ts";
import { addFolder, MAX_CHANGES } from "../core/store/suites/add-folder.ts";
import { isFolder } from "../core/store/suites/read.ts";
import type { Reference } from "../core/store/suites/sources/reference.ts";
import { offlineServer, type Server } from "../core/store/suites/sources/server.ts";
import { endpointOf } from "../core/system/endpoint.ts";
import { Outage, SetupError } from "../core/system/errors.ts";
import { logLine } from "../core/system/log.ts";
import { suiteCalled } from "../core/tasks/suites/catalog.ts";
import type { Terminal } from "./terminal.ts";

const DEFAULT_CHANGES = "3";
/** A longer name pushes its own row out, and not the whole table. */
const MAX_COLUMN = 40;

/** A graph in the API's format can be added with no ComfyUI, so one that is down is only a warning. */
async function withServer(terminal: Terminal, typed: Typed, use: (server: Server) => Promise<void>): Promise<void> {
  const { comfyui } = parseBaseSettings(typed, terminal.env);
  const sandbox = comfyui === "sandbox" ? await startSandbox() : undefined;
  const comfy = createClient(comfyui === "sandbox" ? endpointOf(sandbox?.url ?? "") : comfyui);
  const connect = async (): Promise<Server> => {
    try {
      await comfy.get("/system_stats", SystemStats);
      return { comfy, lookUpClass: createClassLookup(comfy) };
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      terminal.warn(`Cannot ask ComfyUI at ${comfy.endpoint.url} about classes, models and files: ${error.message}.`);
      return offlineServer();
    }
  };
  try {
    await use(await connect());
  } finally {
    await sandbox?.close();
  }
}

function sayNextSteps(terminal: Terminal, suite: string, references: Reference[]): void {
  const restricted = new Set(references.flatMap((reference) => reference.restricted));
  const allow = restricted.size > 0 ? ` --allow-nodes ${shellWord([...restricted].join())}` : "";
  if (allow) terminal.say(`It uses nodes that may run only if you name them, and trust a model with them:${allow}`);
  const path = shellWord(suiteCalled(suite) ? `./${suite}` : suite);
  terminal.say(`Check it with: comfy-arena suite check ${path}${allow}`);
  terminal.say(`Play it with: comfy-arena run --suite ${path} --models baseline:oracle${allow}`);
}

async function addOne(terminal: Terminal, suite: string, name: string, from: string, server: Server): Promise<void> {
  const reference = await addTask(suite, name, from, server);
  const folder = join(suite, name);
  terminal.say(
    `Wrote task.md and solution.json in ${folder}. Reword task.md as you would ask for it, but keep every value.`,
  );
  for (const note of reference.notes) terminal.say(note);
  const sayFiles = (lead: string, isHad: boolean): void => {
    const names = [...reference.files].flatMap(([file, bytes]) => (Boolean(bytes) === isHad ? [file] : []));
    if (names.length > 0) terminal.say(`${lead}: ${names.join(", ")}`);
  };
  sayFiles(`Copied to ${join(folder, "files")}`, true);
  sayFiles(`Still needed in ${join(folder, "files")}, from ComfyUI's input folder`, false);
  sayNextSteps(terminal, suite, [reference]);
}

async function addMany(terminal: Terminal, suite: string, from: string, count: number, server: Server): Promise<void> {
  const outcomes = await addFolder(suite, from, count, server);
  const width = outcomes.reduce((most, { file }) => Math.max(most, Math.min(file.length, MAX_COLUMN)), "File".length);
  const printRow = (file: string, result: string, detail: string): void =>
    terminal.print(`${logLine(file).padEnd(width)}  ${result.padEnd("refused".length)}  ${logLine(detail)}`.trimEnd());
  printRow("File", "Result", "");
  for (const { file, result, detail, reference } of outcomes) {
    printRow(file, result, detail);
    for (const note of reference?.notes ?? []) printRow("", "", note);
  }
  const added = outcomes.flatMap(({ reference }) => reference ?? []);
  terminal.say(`Added ${plural(added.length, "task")} from ${plural(outcomes.length, "file")}.`);
  if (added.length > 0) sayNextSteps(terminal, suite, added);
  const results = outcomes.map(({ result }) => result);
  if (results.includes("refused") || results.every((result) => result === "skipped")) terminal.exitCode = 1;
}

export async function add(
  terminal: Terminal,
  suite: string,
  name: string | undefined,
  { from, changes }: { from: string; changes?: string },
  typed: Typed,
): Promise<void> {
  if (!isFolder(from)) {
    if (name === undefined)
      throw new SetupError(`${from} is no folder. For one file, name its task: suite add SUITE NAME --from FILE.`);
    if (changes !== undefined) throw new SetupError("--changes goes with a folder: suite add SUITE --from FOLDER.");
    return withServer(terminal, typed, (server) => addOne(terminal, suite, name, from, server));
  }
  if (name !== undefined)
    throw new SetupError(`${from} is a folder, whose tasks are named after its files. Leave out "${name}".`);
  const count = whole(1, MAX_CHANGES)(changes ?? DEFAULT_CHANGES, "--changes");
  return withServer(terminal, typed, (server) => addMany(terminal, suite, from, count, server));
}
