import { existsSync } from "node:fs";
import { join } from "node:path";
import { openEnvelope, parseRecord, readEnvelope } from "../../record/envelope.ts";
import type { Evidence, RunRecord } from "../../record/schema.ts";
import { fileNameOf } from "../../record/text.ts";
import { SetupError } from "../../system/errors.ts";
import { savedBy } from "../../tasks/picture-checks/match.ts";
import { rescoreUnlessRetired, suiteLabelOf } from "../../tasks/suites/rescore.ts";
import { freePath, pathsIn, readAsUtf8, readJson, save, saveJson, stemOf, unreadable, type Warn } from "./files.ts";
import { picturePath } from "./pictures.ts";

export function requireFolder(out: string): void {
  if (!existsSync(out))
    throw new SetupError(`There is no results folder at ${out}. Run \`comfy-arena run\` first, or pass --out.`);
}

/** Whether a folder ever held records. One that was only given envelopes has nothing that they could have outlived. */
export function hasHeldRecords(out: string): boolean {
  return ["runs", "transcripts", "folder.json"].some((name) => existsSync(join(out, name)));
}

export function readRecord(path: string, warn: Warn): Promise<RunRecord | undefined> {
  return readJson(path, parseRecord, warn);
}

/** The record in an envelope's file. Undefined if it is damaged, which is then said. */
export async function readSignedRecord(path: string, warn: Warn): Promise<RunRecord | undefined> {
  try {
    return await openEnvelope(await readEnvelope(await readAsUtf8(path)));
  } catch (error) {
    warn(unreadable(path, error));
    return undefined;
  }
}

/**
 * What `keep` makes of each trial's latest record, oldest trial first. It gets the record with this release's verdicts,
 * unless its suite is retired. Records are read one at a time: a large folder's do not fit in memory together.
 */
export async function mapRecords<T>(
  out: string,
  keep: (record: RunRecord, path: string) => T | Promise<T>,
  onDamage: (message: string, path: string) => void,
): Promise<T[]> {
  const latest = new Map<string, { revision: number; startedAt: string; seed: number; kept: T }>();
  for (const path of await pathsIn(join(out, "runs"))) {
    const warn: Warn = (message) => onDamage(message, path);
    const record = await readJson(path, (value) => rescoreUnlessRetired(parseRecord(value)), warn);
    if (!record || record.revision <= (latest.get(record.id)?.revision ?? 0)) continue;
    const { revision, startedAt, seed } = record;
    latest.set(record.id, { revision, startedAt, seed, kept: await keep(record, path) });
  }
  return [...latest.values()]
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt) || a.seed - b.seed)
    .map(({ kept }) => kept);
}

/** Why each of a folder's records that cannot be read is left out. */
export async function describeDamagedRecords(out: string): Promise<string[]> {
  const damage: string[] = [];
  await mapRecords(
    out,
    () => {},
    (message) => damage.push(message),
  );
  return damage;
}

/** Where the folder keeps a picture task's pictures: those that each turn asks for, and those that each job saved. */
function locatePictures({ pictures, jobs }: Evidence): object | undefined {
  const saved = jobs.map((job) => [job.id, savedBy(job).map(picturePath)]);
  return pictures && { asked: pictures.asked.map((turn) => turn.map(picturePath)), saved: Object.fromEntries(saved) };
}

/** Writes a record and its transcripts. A file that is already there, whole or damaged, is never written over. */
export async function saveRecord(out: string, record: RunRecord): Promise<void> {
  const stem = stemOf(record);
  for (const { scenario, result, ending, transcript, evidence } of record.attempts) {
    await saveJson(join(out, "transcripts", stem, `${fileNameOf(scenario)}.json`), {
      transcriptVersion: 1,
      suite: suiteLabelOf(record),
      model: record.model.name,
      seed: record.seed,
      scenario,
      ...result,
      ending,
      pictures: locatePictures(evidence),
      transcript,
    });
  }
  await save(freePath(join(out, "runs", stem)), `${JSON.stringify(record)}\n`);
}
