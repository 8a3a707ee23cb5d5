import { customType, index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Trust } from "../../../core/ranking/tally.ts";
import type { Cohort, Trial } from "../../../core/ranking/trial.ts";
import type { ModelInfo } from "../../../core/record/schema.ts";
import type { FlatTally } from "./flat-tally.ts";

/** Drizzle's own blob needs Node's Buffer. */
const bytes = customType<{ data: Uint8Array<ArrayBuffer>; driverData: ArrayBuffer | Uint8Array }>({
  dataType: () => "blob",
  fromDriver: (value) => new Uint8Array(value),
});
const flag = () => integer({ mode: "boolean" }).notNull().default(false);

/** The first release, which had one suite, stored no name for it. */
export type StoredCohort = Omit<Cohort, "suite"> & Partial<Cohort>;
export type Brief = Pick<Trial, "seed" | "total" | "max" | "usage" | "conditions">;

// What was sent, and by whom. These tables are the hub's source of truth.

export const owners = sqliteTable("owners", {
  /** `github:ID`, or `operator`. Names change hands; ids do not. */
  key: text().primaryKey(),
  name: text().notNull(),
  hidden: flag(),
  /** The hour, counted from 1970, in which the owner has made `uploads`. */
  hour: integer().notNull().default(0),
  uploads: integer().notNull().default(0),
});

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
  },
  (table) => [
    index("submissions_by_draw").on(table.owner, table.cohort, table.row, table.draw, table.counted),
    index("submissions_by_row").on(table.cohort, table.row, table.seq),
  ],
);

/** The trial, attempt and job ids of complete trials. The key is what makes a trial count once. */
export const marks = sqliteTable("marks", { mark: text().primaryKey(), submission: text().notNull() });

export const cohorts = sqliteTable("cohorts", {
  key: text().primaryKey(),
  about: text({ mode: "json" }).$type<StoredCohort>().notNull(),
  descriptions: text({ mode: "json" }).$type<Record<string, string>>().notNull(),
});

/** The sums of counted trials. A board reads these alone, so its cost does not grow with the number of runs. */
export const standings = sqliteTable(
  "standings",
  {
    cohort: text().notNull(),
    row: text().notNull(),
    owner: text().notNull(),
    trust: text().$type<Trust>().notNull(),
    /** The first of its submissions, which describes the model. */
    first: integer().notNull(),
    tally: text({ mode: "json" }).$type<FlatTally>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.cohort, table.row, table.owner, table.trust] }),
    index("standings_by_owner").on(table.owner),
  ],
);

/** Failed attempts by the wrong tool that they chose: where a suspect's transcripts are. */
export const reaches = sqliteTable(
  "reaches",
  { cohort: text().notNull(), scenario: text().notNull(), tool: text().notNull(), submission: text().notNull() },
  (table) => [
    primaryKey({ columns: [table.cohort, table.scenario, table.tool, table.submission] }),
    index("reaches_by_submission").on(table.submission),
  ],
);

/** Gzipped leaderboard pictures, by a hash of all that they show. */
export const pictures = sqliteTable("pictures", {
  seq: integer().primaryKey({ autoIncrement: true }),
  hash: text().notNull().unique(),
  svg: bytes().notNull(),
});
