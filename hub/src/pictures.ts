import { eq, lt, sql } from "drizzle-orm";
import type { Context, Handler } from "hono";
import { HEADROOM_BYTES } from "../../core/ranking/quantization.ts";
import { keyOf, utf8 } from "../../core/record/json.ts";
import { noticeBadge, scoreBadge } from "../../core/render/badge.ts";
import { DRAWING_VERSION, drawLeaderboard } from "../../core/render/leaderboard.ts";
import { posterOf } from "../../core/render/poster.ts";
import { gigabytes } from "../../core/render/words.ts";
import { gunzip, gzip } from "./bytes.ts";
import type { Hub } from "./hub.ts";
import { LAG_S } from "./memory.ts";
import { problemOf } from "./problem.ts";
import { atomically } from "./store/db.ts";
import { pictures } from "./store/schema.ts";
import { type Filters, filtersOf, findRow, viewOf } from "./views.ts";

/** What a badge says in place of an error, by HTTP status. */
const NOTICES: Record<number, string> = { 400: "bad query", 404: "unknown cohort" };
const KEPT_PICTURES = 500;
/** In memory, a full leaderboard takes the room of many badges: about 700 KB. */
const LEADERBOARD_WEIGHT = 40;

interface Picture {
  body: Uint8Array<ArrayBuffer>;
  headers: Record<string, string>;
}

function pictureOf(body: Picture["body"], hash: string, cacheControl = `public, max-age=${LAG_S}`): Picture {
  const headers = {
    "content-type": "image/svg+xml; charset=utf-8",
    "content-security-policy": "default-src 'none'",
    "cache-control": cacheControl,
    etag: `"${hash}"`,
  };
  return { body, headers };
}

function filterNotes({ tier, trust, vram }: Filters, shown: string | undefined): string[] {
  return [
    "Median of the owners' means. Provisional: one owner. Reproduced: independent owners agree.",
    // A tier is shown as its rows spell it: a stranger's text must not be able to cause a render.
    ...(tier && shown ? [`Tier: ${shown}.`] : []),
    ...(trust ? [`Only ${trust.join(" and ")} uploads.`] : []),
    ...(vram
      ? [`Models that fit a ${Math.round(vram)} GB card, with ${gigabytes(HEADROOM_BYTES)} left for ComfyUI.`]
      : []),
  ];
}

async function leaderboard(hub: Hub, filters: Filters): Promise<Picture> {
  const { board } = await viewOf(hub, filters);
  const poster = posterOf(board, { shared: true, notes: filterNotes(filters, board?.rows[0]?.model.tier) });
  const hash = await keyOf([DRAWING_VERSION, poster, filters.theme]);
  return hub.memory.recall(
    `picture ${hash}`,
    async () => {
      const db = hub.db();
      const kept = await db.select().from(pictures).where(eq(pictures.hash, hash)).get();
      if (kept) return pictureOf(await gunzip(kept.svg), hash);
      const svg = utf8(await drawLeaderboard(poster, filters.theme, await hub.typesetter()));
      const keeping = [
        db
          .insert(pictures)
          .values({ hash, svg: await gzip(svg) })
          .onConflictDoNothing(),
        db.delete(pictures).where(lt(pictures.seq, sql`(select max(seq) from ${pictures}) - ${KEPT_PICTURES}`)),
      ];
      // A database that takes no writes can still be read from, and the picture is made.
      await atomically(db, keeping).catch(problemOf);
      return pictureOf(svg, hash);
    },
    LEADERBOARD_WEIGHT,
  );
}

async function badge(hub: Hub, filters: Filters): Promise<Picture> {
  const view = await viewOf(hub, filters);
  const row = findRow(view, filters);
  const svg = row && view.board ? scoreBadge(row, view.board.cohort) : noticeBadge("unknown model");
  return pictureOf(utf8(svg), await keyOf(svg));
}

function respond(c: Context, { body, headers }: Picture): Response {
  // Proxies weaken an ETag when they compress, so it is looked for, not compared.
  const isCurrent = c.req.raw.headers.get("if-none-match")?.includes(headers.etag ?? "");
  return isCurrent ? new Response(null, { status: 304, headers }) : new Response(body, { headers });
}

/** A warm request is one look-up by URL. */
function route(hub: Hub, draw: typeof badge, weight?: number): Handler {
  return (c) => {
    const picture = hub.memory.recall(c.req.url, async () => draw(hub, filtersOf(c.req.query())), weight);
    return picture instanceof Promise ? picture.then((ready) => respond(c, ready)) : respond(c, picture);
  };
}

export function leaderboardRoute(hub: Hub): Handler {
  return route(hub, leaderboard, LEADERBOARD_WEIGHT);
}

/** Whatever goes wrong, a README gets a badge that says so, and not a broken image. */
export function badgeRoute(hub: Hub): Handler {
  const handler = route(hub, badge);
  const excuse = (c: Context, error: unknown): Response => {
    const { status } = problemOf(error);
    const notice = NOTICES[status] ?? "unavailable";
    return respond(c, pictureOf(utf8(noticeBadge(notice)), notice.replace(" ", "-"), "no-store"));
  };
  return (c, next) => {
    const response = handler(c, next);
    return response instanceof Promise ? response.catch((error) => excuse(c, error)) : response;
  };
}
