import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { isOwnResults, parseOriginal, trialsOfEntry } from "../../ranking/original.ts";
import type { Trial } from "../../ranking/trial.ts";
import { parseDocument, sha256 } from "../../record/json.ts";
import { readWithin } from "../../system/user-text.ts";
import { MAX_FILE_BYTES, pathsIn, readAsUtf8, readJson, save, type Warn } from "./files.ts";

const RESULTS_FILE = "arena-results.json";
export const REPORT_FILE = "arena-report.md";

async function parseTrials(value: unknown): Promise<Trial[]> {
  const file = parseOriginal(value);
  return (await Promise.all(file.leaderboard.map((entry) => trialsOfEntry(file, entry)))).flat();
}

/** Keeps a results file of the original arena in the folder. The same file twice is kept once. */
export async function importOriginal(out: string, bytes: Uint8Array): Promise<{ path: string; trials: Trial[] }> {
  const trials = await parseTrials(parseDocument(bytes, "it"));
  const path = join(out, "imported", `${(await sha256(new Uint8Array(bytes))).slice(0, 16)}.json`);
  await save(path, bytes);
  return { path, trials };
}

export async function importedTrials(out: string, warn: Warn): Promise<Trial[]> {
  const trials = new Map<string, Trial>();
  // Earlier releases kept files with bytes that are not valid text, and those must still open.
  const readAsKept = (path: string): Promise<Buffer> => readWithin(path, MAX_FILE_BYTES);
  for (const path of await pathsIn(join(out, "imported"))) {
    for (const trial of (await readJson(path, parseTrials, warn, readAsKept)) ?? []) {
      if (!trials.get(trial.id)?.results.length) trials.set(trial.id, trial);
    }
  }
  return [...trials.values()];
}

/**
 * Where arena-results.json may be written. One that the original arena wrote is imported first, and its report kept.
 * One that cannot be read may be somebody's only copy, so it stays, and ours goes beside it.
 */
export async function prepareResultsPath(out: string, warn: Warn): Promise<string> {
  const path = join(out, RESULTS_FILE);
  const adopt = async (value: unknown): Promise<true> => {
    if (isOwnResults(value)) return true;
    const kept = await importOriginal(out, await readAsUtf8(path));
    if (existsSync(join(out, REPORT_FILE))) await copyFile(join(out, REPORT_FILE), kept.path.replace(/json$/, "md"));
    warn(`${path} was the original arena's. It is kept as ${kept.path}, and shown as an unverified cohort.`);
    return true;
  };
  if (!existsSync(path) || (await readJson(path, adopt, warn))) return path;
  const beside = join(out, "arena-results.new.json");
  warn(`The results go to ${beside} until that file is moved away.`);
  return beside;
}
