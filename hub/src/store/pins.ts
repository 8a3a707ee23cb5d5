import { and, desc, eq, exists, inArray, or } from "drizzle-orm";
import { quantizationOf } from "../../../core/ranking/quantization.ts";
import { rowOf } from "../../../core/ranking/rows.ts";
import { groupBy } from "../../../core/ranking/stats.ts";
import { type Cohort, settingsKey } from "../../../core/ranking/trial.ts";
import { withTrueTier } from "../../../core/record/model-info.ts";
import type { ModelInfo } from "../../../core/record/schema.ts";
import type { OwnFigures } from "../pages/site.ts";
import type { Filters } from "../views/filters.ts";
import { findCohort, matchNames } from "./cohorts.ts";
import type { Db } from "./db.ts";
import { nameKey } from "./keys.ts";
import { findOwner } from "./owners.ts";
import { cohorts, submissions } from "./schema.ts";
import { selectStandings, toStanding } from "./standings.ts";
import { boards, pins, standings } from "./sums-schema.ts";

const ROW_KEY = /^[0-9a-f]{16}$/;
/** Of the rows that an owner has given one name, a badge chooses among the newest. */
const MAX_PINS = 200;

async function isWanted(model: ModelInfo, { quantization, settings }: Filters): Promise<boolean> {
  if (quantization && quantizationOf(model)?.toLowerCase() !== quantization.toLowerCase()) return false;
  return !settings || settings === (await settingsKey(model));
}

/**
 * The row with that key, or the first row of the weights that an owner last brought under that name: other settings
 * and suites, tried later, leave a badge as it is. No other owner's upload is read.
 */
export async function findPinned(db: Db, wanted: Filters): Promise<(OwnFigures & { cohort: Cohort }) | undefined> {
  const { model = "", trust } = wanted;
  const owner = await findOwner(db, wanted.owner ?? "");
  if (!owner) return undefined;
  const isOwn = and(eq(standings.owner, owner.key), trust && inArray(standings.trust, trust));
  const isPinsRow = and(eq(standings.cohort, pins.cohort), eq(standings.row, pins.row), isOwn);
  const newest = await db
    .select({ cohort: pins.cohort, row: pins.row, model: submissions.model, precedence: boards.precedence })
    .from(pins)
    .crossJoin(submissions)
    .crossJoin(boards)
    .crossJoin(cohorts)
    .where(
      and(
        eq(pins.owner, owner.key),
        or(eq(pins.name, nameKey(model)), ROW_KEY.test(model) ? eq(pins.row, model) : undefined),
        wanted.cohort ? eq(pins.cohort, wanted.cohort) : matchNames(wanted.suite, wanted.tools),
        exists(db.select({ row: standings.row }).from(standings).where(isPinsRow)),
        eq(submissions.seq, pins.first),
        eq(boards.cohort, pins.cohort),
        eq(cohorts.key, pins.cohort),
      ),
    )
    .orderBy(desc(pins.first))
    .limit(MAX_PINS);
  const oldest: typeof newest = [];
  for (const pin of newest) if (await isWanted(pin.model, wanted)) oldest.unshift(pin);
  const ofWeights = groupBy(oldest, (pin) => JSON.stringify([pin.model.digest, pin.model.quantization])).at(-1);
  // A try on the sandbox often comes before the real run.
  const pin = ofWeights?.sort((a, b) => a.precedence - b.precedence)[0];
  const cohort = pin && (await findCohort(db, pin.cohort))?.cohort;
  if (!pin || !cohort) return undefined;
  const [first, ...rest] = (await selectStandings(db, cohort.key, pin.row, isOwn)).map(toStanding);
  return first && { owner, cohort, row: { ...rowOf([first, ...rest], cohort), model: withTrueTier(pin.model) } };
}
