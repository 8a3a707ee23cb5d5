import { resolve } from "node:path";
import type { RecordHead } from "../record/schema.ts";
import { readFolderFile, readSoundFolderFile } from "../store/results/folder.ts";
import { journalHeads } from "../store/results/journal.ts";
import { mapRecords } from "../store/results/records.ts";
import { isFolder } from "../store/suites/read.ts";
import { SetupError } from "../system/errors.ts";
import { labelOf } from "../tasks/suite.ts";
import { suiteCalled, testSplitOf } from "../tasks/suites/catalog.ts";
import { suiteLabelOf } from "../tasks/suites/rescore.ts";
import type { Environment, Typed } from "./options.ts";
import { digestRecipient } from "./recipient.ts";
import { parseBaseSettings, parseSettings, type Settings } from "./settings.ts";
import { OWN_SURFACES } from "./surface.ts";
import { unquote } from "./typed.ts";

// A run that names no suite or no tools plays those of its baseline, else those that its results folder last ran.

// Whoever goes on to use a folder names its damaged files.
const quietly = (): void => {};

/** What a folder's trials played, latest first. A baseline in git, or a merged folder, has nothing else to go by. */
async function listPlayed(folder: string): Promise<{ label: string; suite: string; tools: string }[]> {
  const brief = (head: RecordHead) => ({
    startedAt: head.startedAt,
    label: suiteLabelOf(head),
    suite: head.suite,
    tools: head.surface.name,
  });
  const sealed = await mapRecords(folder, brief, quietly);
  const open = (await journalHeads(folder, quietly)).map(brief);
  return [...sealed, ...open].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}

/**
 * What `--suite` would say for the suite that a results folder knows as `label`. A suite folder is read as it is now,
 * so an edited one is played under a new version. It may be private, so it goes to no new `recipient` unasked.
 */
async function locate(
  results: string,
  label: string | undefined,
  recipient: string | undefined,
): Promise<string | undefined> {
  if (label === undefined || suiteCalled(label)) return label;
  const file = await readSoundFolderFile(results, `pass --suite with the path of ${label}`);
  const path = file?.suite === label && file.suiteFolder !== undefined ? resolve(results, file.suiteFolder) : undefined;
  if (path && isFolder(path)) {
    if (recipient === undefined || recipient === file?.recipient) return path;
    throw new SetupError(
      `${results} last ran the suite folder ${label}, and not with this provider or agent, as far as it knows. ` +
        `To send them its tasks, pass --suite "${path}"; for the built-in ones, --suite ladder.`,
    );
  }
  if (path || /@[0-9a-f]{12}$/.test(label))
    throw new SetupError(`${results} last ran the suite folder ${label}. Pass --suite with the folder's path.`);
  throw new SetupError(`${results} last ran ${label}, which this release does not know. Upgrade, or pass --suite.`);
}

async function chooseSuite(typed: Typed, env: Environment, recipient: string | undefined): Promise<string | undefined> {
  const { out, compare, resume } = parseBaseSettings(typed, env);
  // What is left to finish is of the folder's own suite, whatever a baseline's may be.
  const baselines = async () => compare && locate(compare, (await listPlayed(compare))[0]?.label, recipient);
  const own = async () =>
    locate(out, (await readFolderFile(out, quietly))?.suite ?? (await listPlayed(out))[0]?.label, recipient);
  if (resume) return (await own()) ?? baselines();
  const gated = await baselines();
  if (gated) return gated;
  const last = await own();
  const suite = last === undefined ? undefined : suiteCalled(last);
  // A model that was trained on a folder's records must not be measured on their split by default.
  if (suite?.isTraining) return labelOf(testSplitOf(suite));
  // With nothing to finish or to compare with, a folder moves on from a retired version to the newest.
  return suite?.retired ? suite.name : last;
}

async function chooseTools({ out, compare, resume, suite }: Settings): Promise<string> {
  for (const folder of resume ? [out, compare] : [compare, out]) {
    const last = folder && (await listPlayed(folder)).find((trial) => trial.suite === suite.name)?.tools;
    if (!last) continue;
    if (OWN_SURFACES.has(last)) return last;
    throw new SetupError(
      `${folder} last ran the tools of ${last}. Pass --tools: programs are never taken from a results folder.`,
    );
  }
  return suite.tools;
}

/** `recipient` is whoever will get the tasks, if anybody will. */
export async function settingsWithSuite(typed: Typed, env: Environment, recipient?: string): Promise<Settings> {
  return parseSettings(
    { ...typed, suite: unquote(typed.suite ?? "") || (await chooseSuite(typed, env, recipient)) },
    env,
  );
}

export async function settingsWithSuiteAndTools(typed: Typed, env: Environment): Promise<Settings> {
  const settings = await settingsWithSuite(typed, env, await digestRecipient(parseBaseSettings(typed, env)));
  return unquote(typed.tools ?? "") ? settings : { ...settings, tools: await chooseTools(settings) };
}
