import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { messageOf } from "../../record/errors.ts";
import { parseDocument } from "../../record/json.ts";
import type { RecordHead } from "../../record/schema.ts";
import { explainWriteErrors } from "../../system/disk.ts";
import { hasCode } from "../../system/errors.ts";
import { readUserText } from "../../system/user-text.ts";

export type Warn = (message: string) => void;
export type Release = () => Promise<void>;

export const MAX_FILE_BYTES = 20_000_000;
/** A lock that nobody has renewed for this long was a killed process's. */
export const STALE_MS = 5_000;

/** Either the whole new file is there afterwards, or the whole old one. */
export function save(path: string, content: string | Uint8Array): Promise<void> {
  return explainWriteErrors(dirname(path), async () => {
    await mkdir(dirname(path), { recursive: true });
    // The library makes one write call, and takes the part that a filling disk accepts for the whole. Node's goes on.
    await writeFileAtomic(path, "", { tmpfileCreated: (temporary) => writeFile(temporary, content) });
  });
}

export function saveJson(path: string, value: unknown): Promise<void> {
  return save(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** A JSON file's name that nothing has yet. */
export function freePath(stem: string): string {
  for (let copy = 1; ; copy++) {
    const path = `${stem}${copy > 1 ? `-${copy}` : ""}.json`;
    if (!existsSync(path)) return path;
  }
}

/** A text file's content in UTF-8, however it was saved. */
export async function readAsUtf8(path: string): Promise<Buffer> {
  return Buffer.from(await readUserText(path, MAX_FILE_BYTES));
}

export function unreadable(path: string, error: unknown): string {
  return `${path} cannot be read, and is left untouched: ${messageOf(error)}`;
}

/** A file's content as `parse` reads it. Undefined if there is no such file, or if it is damaged, which is then said. */
export async function readJson<T>(
  path: string,
  parse: (value: unknown) => T | Promise<T>,
  warn: Warn,
  read = readAsUtf8,
): Promise<T | undefined> {
  try {
    return await parse(parseDocument(await read(path), "it"));
  } catch (error) {
    if (!hasCode(error, "ENOENT")) warn(unreadable(path, error));
    return undefined;
  }
}

/** The paths in a folder that end in `ending`, in order; none if there is no such folder. */
export async function pathsIn(folder: string, ending = ".json"): Promise<string[]> {
  const names = await readdir(folder).catch((error) => {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  });
  return names
    .filter((name) => name.endsWith(ending) && !name.startsWith("."))
    .sort()
    .map((name) => join(folder, name));
}

/** Takes the lock called `path`, waiting up to `patienceMs` for whoever has it. */
export async function hold(path: string, patienceMs: number): Promise<Release> {
  const take = (retries: number): Promise<Release> =>
    lock(path, {
      realpath: false,
      stale: STALE_MS,
      retries: { retries, factor: 1, minTimeout: 100 },
      // After a laptop's sleep the lock may have gone. Every write is atomic and has its own name, so nothing is lost.
      onCompromised() {},
    });
  const release = await explainWriteErrors(dirname(path), async () => {
    await mkdir(dirname(path), { recursive: true });
    // The library would wait out any failure, a read-only folder's too.
    return take(0).catch((error) =>
      hasCode(error, "ELOCKED") ? take(Math.ceil(patienceMs / 100)) : Promise.reject(error),
    );
  });
  return () => release().catch(() => {});
}

/** Runs `work` while no other invocation plans trials or writes reports in the folder. */
export async function exclusively<T>(out: string, work: () => Promise<T>): Promise<T> {
  const release = await hold(join(out, ".folder"), 120_000);
  return work().finally(release);
}

/** A record's file name, without an extension. It is safe on Windows, where "con.x" is a device and ":" a stream. */
export function stemOf(head: Pick<RecordHead, "id" | "seed" | "revision" | "model">): string {
  const model = head.model.name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(-48)
    .replace(/^-|-$/g, "");
  return `${model || "model"}-${head.seed}-${head.id.slice(0, 8)}${head.revision > 1 ? `-r${head.revision}` : ""}`;
}
