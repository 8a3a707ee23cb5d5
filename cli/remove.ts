import { basename, dirname } from "node:path";
import { MAX_SEED } from "../core/record/schema.ts";
import { plural } from "../core/record/text.ts";
import { whole } from "../core/run/typed.ts";
import { describeStoredTrial, findTrials, type Narrowing } from "../core/store/results/find-trials.ts";
import { readFolderFile } from "../core/store/results/folder.ts";
import { listStoredTrials, type StoredTrial } from "../core/store/results/holdings.ts";
import { requireFolder } from "../core/store/results/records.ts";
import { removeTrials } from "../core/store/results/remove.ts";
import { report } from "./results.ts";
import type { Terminal } from "./terminal.ts";

/** Every word is looked up before anything is deleted, so one that is wrong costs nothing. */
async function findAll(out: string, words: string[], narrowing: Narrowing): Promise<StoredTrial[]> {
  const all = await listStoredTrials(out);
  const found: StoredTrial[] = [];
  for (const word of words) found.push(...(await findTrials(out, all, word.trim(), narrowing)));
  return [...new Set(found)];
}

function wasSigned({ paths }: StoredTrial): boolean {
  return paths.some((path) => basename(dirname(path)) === "signed");
}

export async function removeCommand(
  terminal: Terminal,
  words: string[],
  out: string,
  options: { seed?: string; cohort?: string; dryRun?: boolean; yes?: boolean },
): Promise<void> {
  const seed = options.seed === undefined ? undefined : whole(0, MAX_SEED)(options.seed, "--seed");
  requireFolder(out);
  // It stops at a newer release's folder, which may keep a trial in places that are not known here.
  await readFolderFile(out, () => {});
  const found = await findAll(out, words, { seed, cohort: options.cohort });
  const trials = plural(found.length, "trial");
  for (const holding of found) terminal.say(describeStoredTrial(holding));
  if (options.dryRun) return terminal.say(`This would remove ${trials}.`);
  if (!options.yes && !(await terminal.confirm(`Delete ${trials} for good?`)))
    return terminal.say("Nothing was removed.");

  const keys = found.map(({ key }) => key);
  const pictures = await removeTrials(out, keys, terminal.warn);
  terminal.say(`Removed ${trials}${pictures > 0 ? ` and ${plural(pictures, "picture")}` : ""}.`);
  if (found.some(wasSigned)) terminal.say("What was already sent to a hub or in a pull request stays there.");
  await report(terminal, out);
}
