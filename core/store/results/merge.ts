import { existsSync } from "node:fs";
import { cp, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { SetupError } from "../../system/errors.ts";
import { exclusively, pathsIn, stemOf, type Warn } from "./files.ts";
import { readFolderFile } from "./folder.ts";
import { hasHeldRecords, readSignedRecord, saveRecord } from "./records.ts";
import { keepSmoke, readSmoke, SMOKE_FILE } from "./smoke.ts";

/** Their files' names hold a trial's id or a hash, so one name is one content. */
const STORED = ["runs", "signed", "transcripts", "imported", "journal", "pictures"];
const MAX_DEPTH = 3;

async function findResultsFolders(path: string, depth: number): Promise<string[]> {
  if (!existsSync(path) || !(await stat(path)).isDirectory()) return [];
  if ([...STORED, SMOKE_FILE].some((name) => existsSync(join(path, name)))) return [path];
  const inside = depth < MAX_DEPTH ? await pathsIn(path, "") : [];
  return (await Promise.all(inside.map((child) => findResultsFolders(child, depth + 1)))).flat();
}

/** Gives `out` the records in a folder of envelopes alone. Without them, the envelopes would pass for deleted trials'. */
async function unpackSigned(folder: string, out: string, warn: Warn): Promise<void> {
  for (const path of await pathsIn(join(folder, "signed"))) {
    const record = await readSignedRecord(path, warn);
    if (record && !existsSync(join(out, "runs", `${stemOf(record)}.json`))) await saveRecord(out, record);
  }
}

/** Copies in what the results folders at or under `sources` have and `out` lacks. Gives how many there were. */
export async function mergeFolders(out: string, sources: string[], warn: Warn): Promise<number> {
  const folders: string[] = [];
  for (const source of sources) {
    const found = await findResultsFolders(source, 0);
    if (found.length === 0) throw new SetupError(`There is no results folder at or under ${source}.`);
    folders.push(...found.filter((folder) => resolve(folder) !== resolve(out)));
  }
  for (const folder of folders) {
    await readFolderFile(folder, warn);
    await exclusively(out, async () => {
      if (!hasHeldRecords(out)) await unpackSigned(out, out, warn);
      if (!hasHeldRecords(folder)) await unpackSigned(folder, out, warn);
      for (const name of STORED.filter((item) => existsSync(join(folder, item))))
        await cp(join(folder, name), join(out, name), { recursive: true, force: false });
    });
    const smoke = await readSmoke(folder, warn);
    if (smoke) await keepSmoke(out, smoke, warn);
  }
  return folders.length;
}
