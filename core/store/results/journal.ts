import { existsSync } from "node:fs";
import { rm, rmdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { check } from "proper-lockfile";
import { z } from "zod";
import { conform } from "../../record/json.ts";
import { Attempt, RECORD_VERSION, RecordHead, type RunRecord } from "../../record/schema.ts";
import { hasCode } from "../../system/errors.ts";
import { CHECKS_VERSION } from "../../tasks/score.ts";
import { type Course, chartCourse, keepReached } from "../../tasks/suites/early-stop.ts";
import { rescore, suiteOf } from "../../tasks/suites/rescore.ts";
import { hold, pathsIn, type Release, readJson, STALE_MS, save, type Warn } from "./files.ts";
import { saveRecord } from "./records.ts";

const HEAD = "head.json";
/** An empty file, by which an onlooker tells a trial that is being played from one that waits its turn. */
const BEGUN = "begun";
/** The model's conditions go with each attempt: some are known only once it has been loaded. */
const Entry = z.object({ revision: z.number(), model: RecordHead.shape.model, attempt: Attempt });
export type Entry = z.infer<typeof Entry>;

export function isFinished(attempt: Pick<Attempt, "result"> | undefined): boolean {
  return attempt !== undefined && attempt.result.verdict !== "ERROR";
}

/** Each is named by its trial's id. */
export async function journalFolders(out: string): Promise<string[]> {
  const paths = await pathsIn(join(out, "journal"), "");
  return paths.filter((path) => z.uuid().safeParse(basename(path)).success);
}

function readHead(folder: string, warn: Warn): Promise<RecordHead | undefined> {
  return readJson(join(folder, HEAD), (value) => conform(RecordHead, value, "it"), warn);
}

/** The entries that can be read in a trial's folder, by their paths. */
async function readEntries(folder: string, warn: Warn): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const path of (await pathsIn(folder)).filter((item) => basename(item) !== HEAD)) {
    const entry = await readJson(path, (value) => conform(Entry, value, "it"), warn);
    if (entry) entries.set(path, entry);
  }
  return entries;
}

/** A trial's attempts that are not in a record yet. */
export async function journalEntries(out: string, id: string, warn: Warn): Promise<Entry[]> {
  return [...(await readEntries(join(out, "journal", id), warn)).values()];
}

/** A trial as it would be sealed now: its `sealed` record's attempts, and the journal's. It may have none yet. */
export function unsealedRecord(head: RecordHead, sealed: RunRecord | undefined, entries: Entry[]): RunRecord {
  const attempts = new Map(sealed?.attempts.map((attempt) => [attempt.scenario, attempt]));
  let { model } = head;
  for (const entry of entries) {
    if (isFinished(attempts.get(entry.attempt.scenario))) continue;
    attempts.set(entry.attempt.scenario, entry.attempt);
    if (isFinished(entry.attempt)) model = entry.model;
  }
  return { ...head, model, attempts: suiteOf(head).scenarios.flatMap(({ id }) => attempts.get(id) ?? []) };
}

/** The heads of the trials that are planned or under way, or that a killed process left. */
export async function journalHeads(out: string, warn: Warn): Promise<RecordHead[]> {
  const heads = await Promise.all((await journalFolders(out)).map((folder) => readHead(folder, warn)));
  return heads.filter((head) => head !== undefined);
}

/** A run holds a trial that is `queued` or `playing`. One that is `silent` has been killed, or has stalled. */
export type Activity = "queued" | "playing" | "silent" | "interrupted";

/** For an onlooker, who takes no lock and writes nothing. */
export async function getActivity(out: string, id: string): Promise<Activity> {
  const folder = join(out, "journal", id);
  if (await check(folder, { realpath: false, stale: STALE_MS }))
    return existsSync(join(folder, BEGUN)) ? "playing" : "queued";
  return existsSync(`${folder}.lock`) ? "silent" : "interrupted";
}

/** Undefined if another process holds the trial. */
function claim(out: string, id: string, patienceMs: number): Promise<Release | undefined> {
  return hold(join(out, "journal", id), patienceMs).catch((error) => {
    if (hasCode(error, "ELOCKED")) return undefined;
    throw error;
  });
}

/** Whether a living process holds a trial. A killed one's lock goes stale while this waits. */
async function isHeld(out: string, id: string): Promise<boolean> {
  const release = await claim(out, id, STALE_MS + 1_500);
  await release?.();
  return !release;
}

/** The ids of the trials in the journal that nobody is playing. */
export async function abandonedTrials(out: string): Promise<string[]> {
  const heads = await journalHeads(out, () => {});
  return (await Promise.all(heads.map(async ({ id }) => ((await isHeld(out, id)) ? [] : [id])))).flat();
}

/** Whether a run holds any trial, as it does until it ends. */
export async function isRunUnderWay(out: string): Promise<boolean> {
  const locks = await pathsIn(join(out, "journal"), ".lock");
  return (await Promise.all(locks.map((lock) => isHeld(out, basename(lock, ".lock"))))).includes(true);
}

/** What one trial's folder in the journal holds. Undefined if its head cannot be read. */
export async function readJournal(folder: string, warn: Warn): Promise<RunRecord | undefined> {
  const head = await readHead(folder, warn);
  const attempts = [...(await readEntries(folder, warn)).values()].map(({ attempt }) => attempt);
  return head && { ...head, attempts };
}

/** One trial on its way to a record. Each attempt is on disk as soon as it ends. */
export class Journal {
  readonly head: RecordHead;
  readonly #out: string;
  readonly #folder: string;
  readonly #sealed: RunRecord | undefined;
  /** By their paths. */
  #entries = new Map<string, Entry>();
  readonly release: Release;

  private constructor(out: string, head: RecordHead, sealed: RunRecord | undefined, release: Release) {
    this.#out = out;
    this.#folder = join(out, "journal", head.id);
    this.#sealed = sealed;
    this.head = { ...head, revision: (sealed?.revision ?? 0) + 1 };
    this.release = release;
  }

  /** Claims a trial, with what its `sealed` record and its journal hold. Undefined if another invocation is playing it. */
  static async open(
    out: string,
    head: RecordHead,
    sealed: RunRecord | undefined,
    warn: Warn,
  ): Promise<Journal | undefined> {
    const release = await claim(out, head.id, 0);
    if (!release) return undefined;
    const journal = new Journal(out, head, sealed, release);
    journal.#entries = await readEntries(journal.#folder, warn);
    const headPath = join(journal.#folder, HEAD);
    if (!existsSync(headPath)) await save(headPath, JSON.stringify(journal.head));
    await rm(join(journal.#folder, BEGUN), { force: true });
    return journal;
  }

  /** An entry of an earlier revision is already in its record. */
  get #unsealed(): Entry[] {
    return [...this.#entries.values()].filter(({ revision }) => revision >= this.head.revision);
  }

  get #record(): RunRecord {
    return unsealedRecord(this.head, this.#sealed, this.#unsealed);
  }

  get course(): Course {
    return chartCourse(suiteOf(this.head), this.head, this.#record.attempts);
  }

  /** While a process is suspended its lock goes stale, and another may finish the trial. */
  get isTakenOver(): boolean {
    return !existsSync(join(this.#folder, HEAD));
  }

  /** Notes the server that the rest is played on. A fact that held for only a part of the trial becomes unknown. */
  moveTo(server: RecordHead["server"]): void {
    const earlier = this.#record.attempts.some(isFinished) ? this.head.server : server;
    const kept = <Key extends "version" | "gpu" | "vramBytes">(key: Key) =>
      earlier[key] === server[key] ? server[key] : null;
    const willSearch = this.course.due.some(({ needs }) => needs.includes("packs"));
    const registry = willSearch ? server.registry : earlier.registry;
    this.head.server = {
      ...server,
      version: kept("version"),
      gpu: kept("gpu"),
      vramBytes: kept("vramBytes"),
      registry,
    };
  }

  async begin(): Promise<void> {
    const path = join(this.#folder, BEGUN);
    if (!existsSync(path) && !this.isTakenOver) await save(path, "");
  }

  async add(attempt: Attempt, model: RecordHead["model"]): Promise<void> {
    if (this.isTakenOver) return;
    const entry = { revision: this.head.revision, model, attempt };
    // A warning may name this file in a public log, so it is not named after its task.
    const path = join(this.#folder, `${attempt.id}.json`);
    await save(path, JSON.stringify(entry));
    this.#entries.set(path, entry);
  }

  /** Writes the trial's record, if there is anything new for it, and clears the journal of what a record now holds. */
  async seal(): Promise<void> {
    const record: RunRecord = { ...this.#record, recordVersion: RECORD_VERSION, checksVersion: CHECKS_VERSION };
    if (record.attempts.length === 0 || this.isTakenOver) return;
    // A trial that another release began must not mix two releases' verdicts: a hub would refuse it.
    const isMixed = this.head.checksVersion !== CHECKS_VERSION;
    const attempts = isMixed ? keepReached(suiteOf(record), record, rescore(record).attempts) : record.attempts;
    if (this.#unsealed.length > 0) await saveRecord(this.#out, { ...record, attempts });
    await this.discard();
  }

  async discard(): Promise<void> {
    for (const path of [...this.#entries.keys(), join(this.#folder, HEAD), join(this.#folder, BEGUN)])
      await rm(path, { force: true });
    // It stays if a damaged file is in it.
    await rmdir(this.#folder).catch(() => {});
  }
}
