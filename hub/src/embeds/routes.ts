import type { Context, Handler } from "hono";
import { utf8 } from "../../../core/record/json.ts";
import { noticeBadge, scoreBadge } from "../../../core/report/badge.ts";
import type { Hub } from "../hub.ts";
import { toProblem } from "../problem.ts";
import { type Filters, parseFilters } from "../views/filters.ts";
import { loadBadgeFigures } from "../views/models.ts";
import { type Picture, pictureOf } from "./picture.ts";
import { createPngs } from "./png.ts";
import { posterFor } from "./poster.ts";
import { drawSvg, svgPicture } from "./svg.ts";

/** What a badge says in place of an error, by HTTP status. */
const NOTICES: Record<number, string> = { 400: "bad query", 404: "unknown cohort" };

async function badge(hub: Hub, filters: Filters): Promise<Picture> {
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

export function svgRoute(hub: Hub): Handler {
  return route(hub, async (filters) => drawSvg(hub, await posterFor(hub, filters), filters.theme));
}

export function pngRoute(hub: Hub): Handler {
  return route(hub, createPngs(hub));
}

/** Whatever goes wrong, a README gets a badge that says so, and not a broken image. */
export function badgeRoute(hub: Hub): Handler {
  const handler = route(hub, (filters) => badge(hub, filters));
  const excuse = (c: Context, error: unknown): Response => {
    const { status } = toProblem(error);
    const notice = NOTICES[status] ?? "unavailable";
    return respond(c, pictureOf("svg", utf8(noticeBadge(notice)), notice.replace(" ", "-"), "no-store"));
  };
  return (c, next) => {
    const response = handler(c, next);
    return response instanceof Promise ? response.catch((error) => excuse(c, error)) : response;
  };
}
