import { type Context, type Handler, Hono } from "hono";
import { utf8 } from "../../../core/record/json.ts";
import { noticeBadge, scoreBadge } from "../../../core/report/badge.ts";
import type { Hub } from "../hub.ts";
import { toProblem } from "../problem.ts";
import { type Filters, parseFilters } from "../views/filters.ts";
import { loadBadgeFigures } from "../views/models.ts";
import { drawSvg, type Picture, pictureOf, svgPicture } from "./picture.ts";
import { createPngs } from "./png.ts";
import { posterFor } from "./poster.ts";

/** What a badge says in place of an error, by HTTP status. */
const NOTICES: Record<number, string> = { 400: "bad query", 404: "unknown cohort" };

async function drawBadge(hub: Hub, filters: Filters): Promise<Picture> {
  const found = await loadBadgeFigures(hub, filters);
  return svgPicture(found ? scoreBadge(found.row, found.cohort, found.owner?.name) : noticeBadge("unknown model"));
}

function respond(c: Context, { body, headers }: Picture): Response {
  // Proxies weaken an ETag when they compress, so it is looked for, not compared.
  const isCurrent = c.req.raw.headers.get("if-none-match")?.includes(headers.etag ?? "");
  return isCurrent ? new Response(null, { status: 304, headers }) : new Response(body, { headers });
}

/** A warm request is one look-up by URL. */
function route(hub: Hub, draw: (filters: Filters) => Promise<Picture>): Handler {
  return (c) => {
    const picture = hub.cache.getOrLoad(c.req.url, async () => draw(parseFilters(c.req.query())), "pictures");
    return picture instanceof Promise ? picture.then((ready) => respond(c, ready)) : respond(c, picture);
  };
}

/** Whatever goes wrong, a README gets a badge that says so, and not a broken image. */
function respondWithError(error: Error, c: Context): Response {
  const problem = toProblem(error);
  if (c.req.path !== "/badge.svg") return problem.toResponse();
  const notice = NOTICES[problem.status] ?? "unavailable";
  return respond(c, pictureOf("svg", utf8(noticeBadge(notice)), notice.replace(" ", "-"), "no-store"));
}

export function embedRoutes(hub: Hub): Hono {
  const svg = route(hub, async (filters) => drawSvg(hub, await posterFor(hub, filters), filters.theme));
  const badge = route(hub, (filters) => drawBadge(hub, filters));
  const png = route(hub, createPngs(hub));
  return new Hono()
    .get("/leaderboard.svg", svg)
    .get("/leaderboard.png", png)
    .get("/badge.svg", badge)
    .onError(respondWithError);
}
