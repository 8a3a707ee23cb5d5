import { basename, join } from "node:path";
import { createSigningKey, openEnvelope, parseRecord, readEnvelope, signRecord } from "../../record/envelope.ts";
import { messageOf } from "../../record/errors.ts";
import { parseDocument, utf8 } from "../../record/json.ts";
import type { RunRecord } from "../../record/schema.ts";
import { plural } from "../../record/text.ts";
import { DiskError } from "../../system/disk.ts";
import { whyBarred } from "../../tasks/suites/rescore.ts";
import { freePath, pathsIn, readAsUtf8, save, stemOf, unreadable, type Warn } from "./files.ts";
import { hasHeldRecords, mapRecords, requireFolder } from "./records.ts";

const IF_UNMEANT = "To send it after all, copy it into signed/ in an empty folder, and `merge` that folder.";

export interface Signed {
  path: string;
  /** The record's id, and the payload's digest. */
  id: string;
  digest: string;
  /** Why no hub takes it, if none does. */
  barred?: string | undefined;
  /** Its suite's name, if that is a folder. */
  suiteFolder?: string | undefined;
}

export interface Signing {
  /** Each trial's latest envelope. */
  signed: Signed[];
  /** Why each of the other trials has none. */
  unsigned: string[];
}

interface Opened extends Signed, Pick<RunRecord, "revision"> {
  /** How the names of the trial's files start. */
  stem: string;
}

async function open(path: string, bytes: Uint8Array): Promise<Opened> {
  const sealed = await readEnvelope(bytes);
  const record = await openEnvelope(sealed);
  const { id, revision } = record;
  const barred = whyBarred(record);
  const suiteFolder = record.manifest && record.suite;
  return { path, id, revision, barred, suiteFolder, digest: sealed.digest, stem: stemOf({ ...record, revision: 1 }) };
}

/** Whether an envelope holds all that a file did, going by the file's name. */
function coversFile({ stem, revision }: Opened, path: string): boolean {
  const name = basename(path);
  const [, itsRevision = 1] = name.slice(stem.length).match(/^-r(\d+)/) ?? [];
  return name.startsWith(stem) && Number(itsRevision) <= revision;
}

/** Signs a record as it was written, with the verdicts of the checks that it names. */
async function sign(out: string, recordPath: string, key: CryptoKeyPair): Promise<Opened> {
  const record = parseRecord(parseDocument(await readAsUtf8(recordPath), "it"));
  const path = freePath(join(out, "signed", stemOf(record)));
  const bytes = utf8(`${JSON.stringify(await signRecord(record, key))}\n`);
  // Opened first, so that no envelope is kept which nobody could read.
  const opened = await open(path, bytes);
  await save(path, bytes);
  return opened;
}

/**
 * Signs every record that is not signed yet, with a key made for the purpose. One that cannot be signed does not hold
 * up the others. A damaged file whose trial is signed all the same is only a warning, and so is an envelope whose
 * record was deleted, which is left out.
 */
export async function signFolder(out: string, warn: Warn): Promise<Signing> {
  requireFolder(out);
  const latest = new Map<string, Opened>();
  const damaged = new Map<string, string>();
  const isNewer = ({ id, revision }: Pick<RunRecord, "id" | "revision">): boolean =>
    revision > (latest.get(id)?.revision ?? 0);

  const runs = await mapRecords(
    out,
    ({ id, revision }, path) => ({ id, revision, path }),
    (message, path) => damaged.set(path, message),
  );
  const revisions = new Map(runs.map(({ id, revision }) => [id, revision]));
  const damagedRecords = [...damaged.keys()].map((path) => basename(path));
  const wasDeleted = ({ id, revision, stem }: Opened): boolean => {
    const isRead = revision <= (revisions.get(id) ?? 0);
    return !isRead && !damagedRecords.some((name) => name.startsWith(stem)) && hasHeldRecords(out);
  };

  for (const path of await pathsIn(join(out, "signed"))) {
    try {
      const opened = await open(path, await readAsUtf8(path));
      if (wasDeleted(opened)) warn(`${path} is left out, since runs/ has no record of it. ${IF_UNMEANT}`);
      else if (isNewer(opened)) latest.set(opened.id, opened);
    } catch (error) {
      damaged.set(path, unreadable(path, error));
    }
  }

  const key = await createSigningKey();
  const unsigned: string[] = [];
  const unwritten: DiskError[] = [];
  for (const { id, path } of runs.filter(isNewer)) {
    try {
      latest.set(id, await sign(out, path, key));
    } catch (error) {
      if (error instanceof DiskError) unwritten.push(error);
      else unsigned.push(`${path} cannot be signed, and is left untouched: ${messageOf(error)}`);
    }
  }
  if (unwritten[0]) unsigned.push(`${plural(unwritten.length, "record")} not signed. ${unwritten[0].message}`);

  const envelopes = [...latest.values()];
  for (const [path, message] of damaged) {
    if (envelopes.some((envelope) => coversFile(envelope, path))) warn(message);
    else unsigned.push(message);
  }
  return { signed: envelopes, unsigned };
}
