import { eq, lt, sql } from "drizzle-orm";
import { keyOf } from "../../../core/record/json.ts";
import type { Hub } from "../hub.ts";
import { logFailure, Problem } from "../problem.ts";
import { atomically, type Db } from "../store/db.ts";
import { pictures } from "../store/schema.ts";
import type { Filters } from "../views/filters.ts";
import { loadCohort, loadFront } from "../views/front.ts";
import { isFiltered } from "../views/rows.ts";
import { drawSvg, type Picture, pictureOf } from "./picture.ts";
import { posterFor } from "./poster.ts";

/** Raise it when the same SVG would give another PNG, as with new fonts: hubs keep PNGs by it. */
const PNG_VERSION = 2;
const KEPT_PNGS = 200;
/** For each instance and each allowance. */
export const PNGS_A_MINUTE = 6;

/** The column is named for what it first held. */
async function keep(db: Db, hash: string, png: Picture["body"]): Promise<void> {
  await atomically(db, [
    db.insert(pictures).values({ hash, svg: png }).onConflictDoNothing(),
    db.delete(pictures).where(lt(pictures.seq, sql`(select max(seq) from ${pictures}) - ${KEPT_PNGS}`)),
  ]);
}

/** A function that may be called so often in each minute of the clock, and then refuses. */
function createAllowance(calls: number): () => void {
  let [minute, used] = [0, 0];
  return () => {
    const seconds = Math.floor(Date.now() / 1000);
    const now = Math.floor(seconds / 60);
    if (now !== minute) [minute, used] = [now, 0];
    if (++used <= calls) return;
    const detail = "The hub has drawn all the new PNGs that it may this minute. /leaderboard.svg has no such limit.";
    throw new Problem(429, "too_many_pictures", detail, { "retry-after": String(60 - (seconds % 60)) });
  };
}

/**
 * A PNG is dear, so it is drawn once for all instances and all addresses that show the same. Anybody can make up filters,
 * so filtered boards have an allowance apart from whole ones, and the default board needs none.
 */
export function createPngs(hub: Hub): (filters: Filters) => Promise<Picture> {
  const spendOnFiltered = createAllowance(PNGS_A_MINUTE);
  const spendOnWhole = createAllowance(PNGS_A_MINUTE);

  async function spendOn(filters: Filters): Promise<void> {
    const [{ usual }, shown] = [await loadFront(hub), await loadCohort(hub, filters)];
    if (isFiltered(filters) || filters.provisional) spendOnFiltered();
    else if (shown?.cohort.key !== usual?.cohort.key) spendOnWhole();
  }

  return async (filters) => {
    const { theme } = filters;
    const poster = await posterFor(hub, filters);
    const svg = await drawSvg(hub, poster, theme);
    const hash = await keyOf([PNG_VERSION, svg.headers.etag]);
    const load = async (): Promise<Picture> => {
      const db = hub.db();
      const kept = await db.select().from(pictures).where(eq(pictures.hash, hash)).get();
      if (kept) return pictureOf("png", kept.svg, hash);
      await spendOn(filters);
      const png = await hub.drawPng(poster, theme);
      // Awaited to its end, since a Worker drops what is under way once it has answered. A failure costs no picture.
      await keep(db, hash, png).catch(logFailure);
      return pictureOf("png", png, hash);
    };
    return hub.cache.getOrLoad(`png ${hash}`, load, "pictures");
  };
}
