import { type Context, Hono } from "hono";
import { leaderboardSvg } from "../core/report/leaderboard.ts";
import { type Poster, posterOf } from "../core/report/poster.ts";
import type { ThemeName } from "../core/report/theme.ts";
import { fitText } from "../core/report/words.ts";
import { leaderboardPng } from "../core/system/leaderboard-png.ts";
import { parseFilters } from "../hub/src/views/filters.ts";
import type { Folder } from "./folder.ts";
import { filtered, findBoard } from "./site.ts";

/** A folder's board as a picture, with the filters of its page. */
export function leaderboardRoutes(folder: Folder): Hono {
  const asked = async (c: Context): Promise<[Poster, ThemeName]> => {
    const filters = parseFilters(c.req.query());
    const { tier, vram, theme } = filters;
    const board = findBoard(await folder.read(), filters);
    const notes = [tier && `Tier: ${tier}.`, vram && fitText(vram)].filter((note) => typeof note === "string");
    return [posterOf(board && { ...board, rows: filtered(board, filters) }, { notes }), theme];
  };
  return new Hono()
    .get("/leaderboard.svg", async (c) =>
      c.body(await leaderboardSvg(...(await asked(c))), 200, { "content-type": "image/svg+xml; charset=utf-8" }),
    )
    .get("/leaderboard.png", async (c) =>
      c.body(await leaderboardPng(...(await asked(c))), 200, { "content-type": "image/png" }),
    );
}
