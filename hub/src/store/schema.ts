import { sql } from "drizzle-orm";
import { customType, index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Trust } from "../../../core/ranking/tally.ts";
import type { Cohort, Trial } from "../../../core/ranking/trial.ts";
import type { ModelInfo, Verdict } from "../../../core/record/schema.ts";
import type { FlatTally } from "./flat-tally.ts";

/** Drizzle's own blob needs Node's Buffer. */
const bytes = customType<{ data: Uint8Array<ArrayBuffer>; driverData: ArrayBuffer | Uint8Array }>({
  dataType: () => "blob",
  fromDriver: (value) => new Uint8Array(value),
});
export const flag = () => integer({ mode: "boolean" }).notNull().default(false);

/** The first release, which had one suite, stored no name for it. */
export type StoredCohort = Omit<Cohort, "suite"> & Partial<Cohort>;

export interface Brief extends Pick<Trial, "seed" | "total" | "max" | "usage" | "conditions"> {
  /** Where a rebuild kept a retired suite's verdicts: the version of the checks that gave them. */
  keptChecksVersion?: number;
}

// What was sent, by whom, and what the hub made of each document. sums-schema.ts has what it makes of them together.

export const owners = sqliteTable(
  "owners",
  {
    /** `github:ID`, or `operator`. Names change hands; ids do not. */
    key: text().primaryKey(),
    name: text().notNull(),
    hidden: flag(),
    /** The hour, counted from 1970, in which the owner has made `uploads`. */
    hour: integer().notNull().default(0),
    uploads: integer().notNull().default(0),
  },
  (table) => [index("owners_by_name").on(sql`lower(${table.name})`)],
);

/** The gzipped envelope, or the entry of an imported file. */
export const documents = sqliteTable("documents", { id: text().primaryKey(), body: bytes().notNull() });

export const submissions = sqliteTable(
  "submissions",
  {
    seq: integer().primaryKey({ autoIncrement: true }),
    id: text().notNull().unique(),
    owner: text().notNull(),
    trust: text().$type<Trust>().notNull(),
    source: text({ mode: "json" }).$type<Record<string, string>>().notNull(),
    receivedAt: text().notNull(),
    size: integer().notNull(),
    hidden: flag(),
    // From here on, all is derived from the document, and a rebuild writes it again.
    cohort: text().notNull(),
    row: text().notNull(),
    /** The seed. An owner's first complete trial of a row on a seed is the one that counts. */
    draw: text().notNull(),
    complete: flag(),
    counted: flag(),
    model: text({ mode: "json" }).$type<ModelInfo>().notNull(),
    brief: text({ mode: "json" }).$type<Brief>().notNull(),
    tally: text({ mode: "json" }).$type<FlatTally>().notNull(),
    /** The model's name, as `nameKey` writes it. */
    name: text().notNull().default(""),
    /** The checks of the release that stored or last rebuilt it. 0 for the first release, which did not note them. */
    checksVersion: integer().notNull().default(0),
  },
  (table) => [
    index("submissions_by_draw").on(table.owner, table.cohort, table.row, table.draw, table.counted),
    index("submissions_by_row").on(table.cohort, table.row, table.seq),
    index("submissions_by_seed").on(table.cohort, table.row, table.draw, table.counted),
    index("submissions_by_cohort").on(table.cohort, table.seq).where(sql`counted`),
    index("submissions_by_owner").on(table.owner, table.seq),
    index("submissions_by_checks").on(table.hidden, table.checksVersion),
  ],
);

/** `stop` is where an attempt that lost points stopped. A rebuild adds it, and `scenario`, where they are missing. */
export type StoredVerdict = Verdict & { scenario?: string; stop?: string };

/** A submission's verdicts, in the order of its attempts. The first release stored none. */
export const verdicts = sqliteTable("verdicts", {
  id: text().primaryKey(),
  results: text({ mode: "json" }).$type<StoredVerdict[]>().notNull(),
});

/** Trial, attempt and job ids. The key is what makes a trial count once. */
export const marks = sqliteTable("marks", { mark: text().primaryKey(), submission: text().notNull() });

export const cohorts = sqliteTable("cohorts", {
  key: text().primaryKey(),
  about: text({ mode: "json" }).$type<StoredCohort>().notNull(),
  descriptions: text({ mode: "json" }).$type<Record<string, string>>().notNull(),
});

/** Leaderboard PNGs, by a hash of all that they show. */
export const pictures = sqliteTable("pictures", {
  seq: integer().primaryKey({ autoIncrement: true }),
  hash: text().notNull().unique(),
  svg: bytes().notNull(),
});
