import { eq, lt, sql } from "drizzle-orm";
import { HEADROOM_BYTES } from "../../../core/ranking/quantization.ts";
import { keyOf, utf8 } from "../../../core/record/json.ts";
import { figure, plural } from "../../../core/record/text.ts";
import { DRAWING_VERSION, drawLeaderboard } from "../../../core/render/leaderboard.ts";
import { drawPlainly, LAST_NOTE, withLastNote } from "../../../core/render/plain-svg.ts";
import { POSTER_ROWS, type Poster, posterOf } from "../../../core/render/poster.ts";
import type { ThemeName } from "../../../core/render/theme.ts";
import { gigabytes } from "../../../core/render/words.ts";
import { gunzip, gzip } from "../bytes.ts";
import type { Hub } from "../hub.ts";
import type { Shown } from "../store/cohorts.ts";
import { atomically, type Db, inPassing } from "../store/db.ts";
import { FEATURED_A_BACKER } from "../store/rank.ts";
import { pictures } from "../store/schema.ts";
import type { Filters } from "../views/filters.ts";
import { frontOf, shownFor } from "../views/front.ts";
import { isFiltered, leadersFor, rowsFor } from "../views/rows.ts";
import { markedFor } from "../views/suspects.ts";
import { type Picture, pictureOf } from "./picture.ts";

const KEPT_PICTURES = 500;
const DRAWINGS_A_MINUTE = 12;
/** A poster with more cells than this counts as several drawings. */
const CELLS_A_DRAWING = 200;

/** Nothing that a visitor types is in a poster, or each new word would cause a drawing. */
async function posterFor(hub: Hub, shown: Shown | undefined, filters: Filters): Promise<Poster> {
  const { tier, trust, vram, provisional } = filters;
  const method = "Median of the owners' means. Provisional: one owner's word. Reproduced: independent owners agree.";
  if (!shown) return posterOf(undefined, { notes: [method] });
  const { cohort } = shown;
  const selection = { tier, trust, vram };
  const [leaders, marked] = await Promise.all([
    provisional ? (await rowsFor(hub, cohort, selection)).rows : leadersFor(hub, cohort, selection),
    markedFor(hub, cohort, selection),
  ]);
  const rows = leaders.slice(0, POSTER_ROWS);
  const matching = isFiltered(selection) ? await rowsFor(hub, cohort, selection) : undefined;
  const more = (matching?.rows.length ?? shown.rows) - rows.length;
  const left = `${matching?.hasMore ? "Over " : ""}${plural(more, "more model")} not shown.`;
  const limit = `An owner has at most ${FEATURED_A_BACKER} rows here that nobody has reproduced.`;
  const notes = [
    more > 0 && (provisional ? left : `${left} ${limit}`),
    method,
    tier && rows[0] && `Tier: ${rows[0].model.tier}.`,
    trust && `Only ${trust.join(" and ")} uploads.`,
    vram && LAST_NOTE,
  ];
  return posterOf({ cohort, rows, marked }, { notes: notes.filter((note) => typeof note === "string") });
}

async function keep(db: Db, hash: string, svg: Picture["body"]): Promise<void> {
  await atomically(db, [
    db
      .insert(pictures)
      .values({ hash, svg: await gzip(svg) })
      .onConflictDoNothing(),
    db.delete(pictures).where(lt(pictures.seq, sql`(select max(seq) from ${pictures}) - ${KEPT_PICTURES}`)),
  ]);
}

/** Lets so much be spent in each minute of the clock. */
function createAllowance(amount: number): (cost: number) => boolean {
  let [minute, used] = [0, 0];
  return (cost) => {
    const now = Math.floor(Date.now() / 60_000);
    if (now !== minute) [minute, used] = [now, 0];
    if (used + cost > amount) return false;
    used += cost;
    return true;
  };
}

/**
 * A drawing takes a fifth of a second, and filters combine in many ways. Past an allowance, only the hub's front picture
 * is drawn, and the others come as plain text.
 */
export function createLeaderboard(hub: Hub): (filters: Filters) => Promise<Picture> {
  const mayDraw = createAllowance(DRAWINGS_A_MINUTE);

  async function draw(poster: Poster, theme: ThemeName, hash: string, isFront: boolean): Promise<Picture> {
    const db = hub.db();
    const kept = await db.select().from(pictures).where(eq(pictures.hash, hash)).get();
    if (kept) return pictureOf(await gunzip(kept.svg), hash);
    const cost = Math.max(1, (poster.rows.length * poster.columns.length) / CELLS_A_DRAWING);
    if (!isFront && !mayDraw(cost)) return pictureOf(utf8(await drawPlainly(poster, theme)), `plain-${hash}`);
    const svg = utf8(await drawLeaderboard(poster, theme, await hub.typesetter()));
    await inPassing(keep(db, hash, svg));
    return pictureOf(svg, hash);
  }

  return async (filters) => {
    const { theme, vram, provisional } = filters;
    const shown = await shownFor(hub, filters);
    const poster = await posterFor(hub, shown, filters);
    const hash = await keyOf([DRAWING_VERSION, poster, theme]);
    const isUsual = shown?.cohort.key === (await frontOf(hub)).usual?.cohort.key;
    const isFront = isUsual && !isFiltered(filters) && !provisional;
    const picture = await hub.memory.recall(`drawing ${hash}`, () => draw(poster, theme, hash, isFront), "pictures");
    if (!vram || !shown) return picture;
    const fit = `Models that fit a ${figure(vram)} GB card, with ${gigabytes(HEADROOM_BYTES)} left for ComfyUI.`;
    const noted = await withLastNote(new TextDecoder().decode(picture.body), fit, theme);
    return pictureOf(utf8(noted), await keyOf([picture.headers.etag, fit]));
  };
}
