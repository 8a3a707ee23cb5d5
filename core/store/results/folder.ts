import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FIRST_SUITE_LABEL } from "../../record/earlier-releases.ts";
import { conform, parseDocument } from "../../record/json.ts";
import { MAX_SEED } from "../../record/schema.ts";
import { SetupError } from "../../system/errors.ts";
import { readAsUtf8, saveJson, unreadable, type Warn } from "./files.ts";

const FOLDER_VERSION = 1;

const Versioned = z.object({ folderVersion: z.number() });
const FolderFile = Versioned.extend({
  seed: z.number().int().min(0).max(MAX_SEED),
  /** What it last ran, as NAME@VERSION. */
  suite: z.string().default(FIRST_SUITE_LABEL),
  /** If that was a suite folder, the way to it from here. */
  suiteFolder: z.string().optional(),
  /** If that was a suite folder, a digest of the provider or agent that got its tasks. */
  recipient: z.string().optional(),
  /** The last run's settings, redacted: what a bare `run --resume` goes on with. */
  lastRun: z.record(z.string(), z.string()).default({}),
});
export type FolderFile = z.infer<typeof FolderFile>;

/** Undefined if the folder has none. If it is damaged, `onDamage` gets a sentence that says how. */
async function read(out: string, onDamage: Warn): Promise<FolderFile | undefined> {
  const path = join(out, "folder.json");
  if (!existsSync(path)) return undefined;
  let version: number;
  try {
    const value = parseDocument(await readAsUtf8(path), "it");
    // A later format may have other fields, and is not damaged for that.
    version = conform(Versioned, value, "it").folderVersion;
    if (version <= FOLDER_VERSION) return conform(FolderFile, value, "it");
  } catch (error) {
    onDamage(`${unreadable(path, error)}.`);
    return undefined;
  }
  throw new SetupError(
    `${out} was written by a newer release of Comfy Arena (folder version ${version}). Upgrade, or pass another --out.`,
  );
}

/** For a command that can do without the file. */
export function readFolderFile(out: string, warn: Warn): Promise<FolderFile | undefined> {
  return read(out, (damage) =>
    warn(`${damage} Mend it or move it away: until then the folder remembers no run's settings, and cannot resume.`),
  );
}

/** For a command that would have to guess what a damaged file held. `instead` says how to do without it. */
export function readSoundFolderFile(out: string, instead: string): Promise<FolderFile | undefined> {
  return read(out, (damage) => {
    throw new SetupError(`${damage} Mend it, or ${instead}. The folder's trials are not affected.`);
  });
}

/** Notes a run's settings, and gives the folder's seed: `firstSeed` or a random one, if it has none yet. */
export async function noteRun(
  out: string,
  run: Pick<FolderFile, "suite" | "suiteFolder" | "recipient" | "lastRun">,
  firstSeed: number | undefined,
  warn: Warn,
): Promise<number> {
  const path = join(out, "folder.json");
  const file = await readFolderFile(out, warn);
  const seed = file?.seed ?? firstSeed ?? randomInt(1, 1_000_000);
  if (file || !existsSync(path)) await saveJson(path, { folderVersion: FOLDER_VERSION, seed, ...run });
  return seed;
}
