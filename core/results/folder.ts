import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { conform } from "../record/json.ts";
import { MAX_SEED } from "../record/schema.ts";
import { SetupError } from "../system/errors.ts";
import { readJson, saveJson, type Warn } from "./files.ts";

const FOLDER_VERSION = 1;

const FolderFile = z.object({
  folderVersion: z.number(),
  seed: z.number().int().min(0).max(MAX_SEED),
  /** What it last ran, as NAME@VERSION. The first release wrote none. */
  suite: z.string().optional(),
  /** If that was a suite folder, the way to it from here. */
  suiteFolder: z.string().optional(),
  /** The last run's settings, redacted: what a bare `run --resume` goes on with. */
  lastRun: z.record(z.string(), z.string()).default({}),
});
export type FolderFile = z.infer<typeof FolderFile>;

export async function readFolderFile(out: string, warn: Warn): Promise<FolderFile | undefined> {
  const file = await readJson(join(out, "folder.json"), (value) => conform(FolderFile, value, "it"), warn);
  if (file && file.folderVersion > FOLDER_VERSION) {
    throw new SetupError(
      `${out} was written by a newer release of Comfy Arena (folder version ${file.folderVersion}). Upgrade, or pass another --out.`,
    );
  }
  return file;
}

/** Notes a run's settings, and gives the folder's seed: `firstSeed` or a random one, if it has none yet. */
export async function noteRun(
  out: string,
  run: Pick<FolderFile, "suite" | "suiteFolder" | "lastRun">,
  firstSeed: number | undefined,
  warn: Warn,
): Promise<number> {
  const path = join(out, "folder.json");
  const file = await readFolderFile(out, warn);
  const seed = file?.seed ?? firstSeed ?? randomInt(1, 1_000_000);
  if (file || !existsSync(path)) await saveJson(path, { folderVersion: FOLDER_VERSION, seed, ...run });
  return seed;
}
