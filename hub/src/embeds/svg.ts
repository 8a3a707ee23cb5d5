import { keyOf, utf8 } from "../../../core/record/json.ts";
import { leaderboardSvg } from "../../../core/report/leaderboard.ts";
import type { Poster } from "../../../core/report/poster.ts";
import type { ThemeName } from "../../../core/report/theme.ts";
import type { Hub } from "../hub.ts";
import { type Picture, pictureOf } from "./picture.ts";

export async function svgPicture(svg: string): Promise<Picture> {
  return pictureOf("svg", utf8(svg), await keyOf(svg));
}

/** Addresses that show the same share one drawing. */
export async function drawSvg(hub: Hub, poster: Poster, theme: ThemeName): Promise<Picture> {
  const draw = async (): Promise<Picture> => svgPicture(await leaderboardSvg(poster, theme));
  return hub.cache.getOrLoad(`svg ${await keyOf([poster, theme])}`, draw, "pictures");
}
