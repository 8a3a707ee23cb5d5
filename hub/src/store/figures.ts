import { type Row, rowOf } from "../../../core/ranking/rows.ts";
import { groupBy } from "../../../core/ranking/stats.ts";
import { addTallies, countsOf, type Standing } from "../../../core/ranking/tally.ts";
import { stumbles } from "../../../core/ranking/too-hard.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Owner } from "../pages/site.ts";
import { OPERATOR_KEY } from "./keys.ts";

export interface HubStanding extends Standing {
  ownerName: string;
  /** The first of its submissions. */
  first: number;
}

export interface HubRow extends Row {
  /** Its first owner, while nobody has reproduced it. Null for the operator, whose rows are the hub's own. */
  backer: string | null;
  /** For each of the cohort's scenarios, up to two owners in whose own trials the model fails it and passes most others. */
  stumped: Owner[][];
}

/** A row as it is stored: a page of them must stay small, however long a suite's ids are. */
export type Figures = Omit<HubRow, "cells"> & { cells: Omit<Row["cells"][number], "scenario">[] };

function findStumpedOwners(standings: HubStanding[], { scenarios }: Cohort): Owner[][] {
  const owners = groupBy(standings, ({ owner }) => owner).map((own) => {
    const tally = addTallies(own.map((standing) => standing.tally));
    const failed = stumbles(scenarios.map((scenario) => ({ scenario, ...countsOf(tally, scenario) })));
    return { owner: { key: own[0].owner, name: own[0].ownerName }, failed };
  });
  return scenarios.map((id) => owners.flatMap(({ owner, failed }) => (failed.includes(id) ? [owner] : [])).slice(0, 2));
}

export function buildHubRow(standings: [HubStanding, ...HubStanding[]], cohort: Cohort): HubRow {
  const row = rowOf(standings, cohort);
  const [{ owner }] = standings;
  const backer = row.status === "reproduced" || owner === OPERATOR_KEY ? null : owner;
  return { ...row, backer, stumped: findStumpedOwners(standings, cohort) };
}

export function pack(row: HubRow): Figures {
  return { ...row, cells: row.cells.map(({ scenario: _id, ...cell }) => cell) };
}

export function unpack(figures: Figures, { scenarios }: Cohort): HubRow {
  return { ...figures, cells: figures.cells.map((cell, index) => ({ scenario: scenarios[index] ?? "", ...cell })) };
}
