import { resolve } from "node:path";
import type { RecordHead } from "../record/schema.ts";
import { readFolderFile, readSoundFolderFile } from "../store/results/folder.ts";
import { journalHeads } from "../store/results/journal.ts";
import { mapRecords } from "../store/results/records.ts";
import { isFolder } from "../store/suites/read.ts";
import { SetupError } from "../system/errors.ts";
import { labelOf } from "../tasks/suite.ts";
import { FIRST_SUITE, suiteCalled } from "../tasks/suites/catalog.ts";
import { suiteLabelOf } from "../tasks/suites/rescore.ts";
import type { Environment, Typed } from "./options.ts";
import { parseBaseSettings, parseSettings, type Settings } from "./settings.ts";
import { unquote } from "./typed.ts";

/** The suite for a new folder, where the newest will not do. */
export type SuiteForNew = () => Promise<string | undefined>;

// Whoever goes on to use a folder names its damaged files.
const quietly = (): void => {};

/** The suite of a folder's latest trial. A baseline in git, or a merged folder, has nothing else to go by. */
async function suiteOfTrials(folder: string): Promise<string | undefined> {
  const brief = (head: RecordHead) => ({ startedAt: head.startedAt, suite: suiteLabelOf(head) });
  const sealed = await mapRecords(folder, brief, quietly);
  const open = (await journalHeads(folder, quietly)).map(brief);
  return [...sealed, ...open].sort((a, b) => a.startedAt.localeCompare(b.startedAt)).at(-1)?.suite;
}

/**
 * What `--suite` would say for the suite that a results folder knows as `label`. A suite folder is read as it is now,
 * so an edited one is played under a new version.
 */
async function locate(results: string, label: string | undefined): Promise<string | undefined> {
  if (label === undefined || suiteCalled(label)) return label;
  const file = await readSoundFolderFile(results, `pass --suite with the path of ${label}`);
  const path = file?.suite === label && file.suiteFolder !== undefined ? resolve(results, file.suiteFolder) : undefined;
  if (path && isFolder(path)) return path;
  if (path || /@[0-9a-f]{12}$/.test(label))
    throw new SetupError(`${results} last ran the suite folder ${label}. Pass --suite with the folder's path.`);
  throw new SetupError(`${results} last ran ${label}, which this release does not know. Upgrade, or pass --suite.`);
}

/** The suite that a results folder last ran. Undefined for a new one. */
export async function suiteOfFolder(folder: string): Promise<string | undefined> {
  const file = await readFolderFile(folder, quietly);
  return locate(folder, file ? (file.suite ?? labelOf(FIRST_SUITE)) : await suiteOfTrials(folder));
}

async function suiteOfBaseline(folder: string): Promise<string | undefined> {
  return locate(folder, await suiteOfTrials(folder));
}

/** The settings, with the suite that was named, else the baseline's, else the results folder's, else the newest. */
export async function settingsWithSuite(typed: Typed, env: Environment, forNew?: SuiteForNew): Promise<Settings> {
  const { out, compare } = parseBaseSettings(typed, env);
  const suite =
    unquote(typed.suite ?? "") ||
    (compare && (await suiteOfBaseline(compare))) ||
    (await suiteOfFolder(out)) ||
    (await forNew?.());
  return parseSettings({ ...typed, suite }, env);
}
