import { and, desc, eq, exists, inArray, or, type SQL, sql } from "drizzle-orm";
import { readName } from "../../../core/ranking/model-name.ts";
import { quantizationOf } from "../../../core/ranking/quantization.ts";
import { type Row, rowOf } from "../../../core/ranking/rows.ts";
import type { Trust } from "../../../core/ranking/tally.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { withTrueTier } from "../../../core/record/model-info.ts";
import { toCohort } from "./cohorts.ts";
import type { Db } from "./db.ts";
import type { Owner } from "./figures.ts";
import { nameKey } from "./keys.ts";
import { cohorts, owners, submissions } from "./schema.ts";
import { selectStandings, toStanding } from "./standings.ts";
import { pins, standings } from "./sums-schema.ts";

/** A row as one owner alone measured and named it. */
export interface Pinned {
  owner: Owner;
  cohort: Cohort;
  row: Row;
}

interface Wanted {
  owner: string;
  model?: string;
  cohort?: string;
  quantization?: string;
  trust?: Trust[];
}

/** By its key or its id, else by its name. A name can change hands, so the first owner to have it comes first. */
export function findOwner(db: Db, given: string): Promise<Owner | undefined> {
  const isKey = inArray(owners.key, [given, `github:${given}`]);
  return db
    .select({ key: owners.key, name: owners.name })
    .from(owners)
    .where(or(isKey, sql`lower(${owners.name}) = lower(${given})`))
    .orderBy(desc(isKey), sql`rowid`)
    .limit(1)
    .get();
}

const ROW_KEY = /^[0-9a-f]{16}$/;

function isSame(one: string | null, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}

/** Where the server reported none, the name tells. A row's key tells nothing until the row is found. */
function mayHave(quantization: string, model: string): SQL | undefined {
  const reported = sql`${submissions.model} -> 'quantization'`;
  const isReported = sql`lower(${reported}) = lower(${JSON.stringify(quantization)})`;
  const mayBeNamed = ROW_KEY.test(model) || isSame(readName(model).quantization, quantization);
  return or(isReported, mayBeNamed ? sql`${reported} = 'null'` : undefined);
}

/** The weights that an owner last brought under a name, or the row with that key. No other owner's upload is read. */
export async function findPinned(db: Db, wanted: Wanted): Promise<Pinned | undefined> {
  const { model = "", cohort, quantization, trust } = wanted;
  const owner = await findOwner(db, wanted.owner);
  if (!owner) return undefined;
  const isOwn = and(eq(standings.owner, owner.key), trust && inArray(standings.trust, trust));
  const isPinsRow = and(eq(standings.cohort, pins.cohort), eq(standings.row, pins.row), isOwn);
  const pin = await db
    .select({ row: pins.row, model: submissions.model, about: cohorts.about })
    .from(pins)
    .crossJoin(submissions)
    .crossJoin(cohorts)
    .where(
      and(
        eq(pins.owner, owner.key),
        ROW_KEY.test(model) ? or(eq(pins.row, model), eq(pins.name, nameKey(model))) : eq(pins.name, nameKey(model)),
        cohort ? eq(pins.cohort, cohort) : undefined,
        exists(db.select({ row: standings.row }).from(standings).where(isPinsRow)),
        eq(submissions.seq, pins.first),
        eq(cohorts.key, pins.cohort),
        quantization ? mayHave(quantization, model) : undefined,
      ),
    )
    .orderBy(desc(pins.first))
    .limit(1)
    .get();
  if (!pin || (quantization && !isSame(quantizationOf(pin.model), quantization))) return undefined;
  const about = toCohort(pin.about);
  const [first, ...rest] = (await selectStandings(db, about.key, pin.row, isOwn)).map(toStanding);
  return first && { owner, cohort: about, row: { ...rowOf([first, ...rest], about), model: withTrueTier(pin.model) } };
}
