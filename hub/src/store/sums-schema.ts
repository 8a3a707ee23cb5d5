import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Trust } from "../../../core/ranking/tally.ts";
import type { Figures } from "./figures.ts";
import type { FlatTally } from "./flat-tally.ts";
import { flag } from "./schema.ts";

// What pages read. All of it follows from the counted submissions, and a rebuild writes it again.

const count = () => integer().notNull().default(0);

/** The sums of one owner's counted trials of a row, less the wrong tools, which are in `lures`. */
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
    /** Its trials on seeds that no other owner had played, and the sum of their totals. */
    freshTrials: count(),
    freshTotal: count(),
  },
  (table) => [
    primaryKey({ columns: [table.cohort, table.row, table.owner, table.trust] }),
    index("standings_by_owner").on(table.owner, table.cohort),
    index("standings_by_age").on(table.cohort, table.row, table.first),
  ],
);

/** The rows that an owner has uploaded under a name, and when it first did. A pinned badge shows one of them. */
export const pins = sqliteTable(
  "pins",
  {
    owner: text().notNull(),
    name: text().notNull(),
    cohort: text().notNull(),
    row: text().notNull(),
    first: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.owner, table.name, table.cohort, table.row] }),
    index("pins_by_age").on(table.owner, table.name, table.first),
  ],
);

export const FOLDER_PRECEDENCE = 3;

/** The cohorts that have a submission which is not hidden. Nothing of any other is shown. */
export const boards = sqliteTable(
  "boards",
  {
    cohort: text().primaryKey(),
    /** Its claim to be the default: 0 is real, 1 the sandbox, 2 imported and 3 a suite folder. */
    precedence: integer().notNull(),
    owners: count(),
    rows: count(),
    /** Its first counted submission. */
    first: integer(),
  },
  (table) => [
    index("boards_by_owners").on(sql`${table.owners} desc`, table.first),
    index("boards_by_precedence").on(table.precedence, sql`${table.owners} desc`, table.first).where(sql`owners > 0`),
  ],
);

/** A row as a board shows it. A row with several trust levels is here once for each choice among them. */
export const ranked = sqliteTable(
  "ranked",
  {
    id: integer().primaryKey(),
    cohort: text().notNull(),
    row: text().notNull(),
    /** The trust filters that show it so, as `trustFilterBit`'s bits. */
    views: integer().notNull(),
    /** The score negated, so that a board's order is ascending in every column. A script's is above 0. */
    loss: real().notNull(),
    nudges: real().notNull(),
    rounds: real().notNull(),
    seconds: real().notNull(),
    name: text().notNull(),
    tier: text().notNull(),
    size: real(),
    /** Equal for the rows of one model, and for those that differ in their quantization alone. */
    kin: text().notNull(),
    siblings: text(),
    /** How fine its quantization is. */
    bits: real().notNull(),
    /** Its first owner, and that owner's first submission of it. */
    founder: text().notNull().default(""),
    first: count(),
    /** It is reproduced, or the operator's. */
    vouched: flag(),
    /** In the unfiltered view, the owner on whose word it rests. */
    backer: text(),
    /** The default picture may show it. */
    featured: flag(),
    figures: text({ mode: "json" }).$type<Figures>().notNull(),
  },
  (table) => {
    const order = [table.loss, table.nudges, table.rounds, table.seconds, table.name, table.row];
    // With the filters' columns, a row that is skipped is not read.
    const filtered = [...order, table.views, table.tier, table.size];
    return [
      uniqueIndex("ranked_by_row").on(table.cohort, table.row, table.views),
      index("ranked_in_order").on(table.cohort, ...filtered),
      index("ranked_featured")
        .on(table.cohort, ...filtered)
        .where(sql`featured`),
      index("ranked_by_backer")
        .on(table.cohort, table.backer, ...order)
        .where(sql`backer is not null`),
      index("ranked_by_kin").on(table.cohort, table.kin, ...order),
      index("ranked_by_siblings").on(table.cohort, table.siblings, table.founder, table.first, table.views),
    ];
  },
);

/** Every name that an owner gives a row. */
export const names = sqliteTable(
  "names",
  {
    cohort: text().notNull(),
    row: text().notNull(),
    views: integer().notNull(),
    name: text().notNull(),
    quantization: text().notNull(),
    /** How many owners give it, and the first submission that gave it. */
    votes: integer().notNull(),
    first: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.cohort, table.row, table.views, table.name] }),
    index("names_by_claim").on(table.cohort, table.name, sql`votes desc`, table.first),
  ],
);

const toolUseColumns = () => ({
  cohort: text().notNull(),
  /** Percent-encoded, as in a tally's keys. "/" stands for all of a scenario's attempts, and "+" starts a helper. */
  tool: text().notNull(),
  scenario: text().notNull(),
  failed: count(),
  passed: count(),
  trust: text().notNull(),
});

/** One owner's attempts at a scenario that reached for one wrong tool. */
export const toolUses = sqliteTable(
  "lures",
  {
    ...toolUseColumns(),
    owner: text().notNull(),
    /** For a few rows, by key: a submission that failed so, and its model's name and parameter size. */
    examples: text().notNull(),
  },
  (table) => [
    uniqueIndex("lures_by_owner").on(table.owner, table.cohort, table.tool, table.scenario, table.trust),
    index("lures_by_failures").on(table.cohort, table.tool, table.scenario, sql`failed desc`, table.owner, table.trust),
  ],
);

/** The same over all owners, for each trust level and for all as "*". `owners` counts those with a failure. */
export const toolUseTotals = sqliteTable("lure_totals", { ...toolUseColumns(), owners: count() }, (table) => [
  primaryKey({ columns: [table.cohort, table.trust, table.tool, table.scenario] }),
  index("lure_totals_by_weight")
    .on(table.cohort, sql`owners desc`, sql`failed desc`, table.tool, table.scenario)
    .where(sql`tool not glob '[/+]*' and trust = '*'`),
  index("lure_totals_of_helpers")
    .on(table.cohort, sql`owners desc`, sql`failed desc`, table.tool, table.scenario)
    .where(sql`tool glob '+*' and trust = '*'`),
]);

/**
 * Work that is still to do: an owner to recount, a cohort to sum, a row of a cohort to rank. It is noted in the batch
 * that makes it necessary, so a crash loses none. Noting it again gives it a new ticket.
 */
export const pending = sqliteTable(
  "pending",
  {
    ticket: integer().primaryKey({ autoIncrement: true }),
    kind: text().$type<"owner" | "cohort" | "row">().notNull(),
    key: text().notNull(),
    row: text().notNull().default(""),
  },
  (table) => [uniqueIndex("pending_once").on(table.kind, table.key, table.row)],
);
