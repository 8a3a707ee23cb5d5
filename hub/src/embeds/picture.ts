import { keyOf, utf8 } from "../../../core/record/json.ts";
import { leaderboardSvg } from "../../../core/report/leaderboard.ts";
import type { Poster } from "../../../core/report/poster.ts";
import type { ThemeName } from "../../../core/report/theme.ts";
import { LAG_S } from "../cache.ts";
import type { Hub } from "../hub.ts";

const TYPES = { svg: "image/svg+xml; charset=utf-8", png: "image/png" };

export interface Picture {
  body: Uint8Array<ArrayBuffer>;
  headers: Record<string, string>;
}

export function pictureOf(
  format: keyof typeof TYPES,
  body: Picture["body"],
  hash: string,
  cacheControl = `public, max-age=${LAG_S}`,
): Picture {
  const headers = {
    "content-type": TYPES[format],
    "content-security-policy": "default-src 'none'",
    "cache-control": cacheControl,
    etag: `"${hash}"`,
  };
  return { body, headers };
}

export async function svgPicture(svg: string): Promise<Picture> {
  return pictureOf("svg", utf8(svg), await keyOf(svg));
}

/** Addresses that show the same share one drawing. */
export async function drawSvg(hub: Hub, poster: Poster, theme: ThemeName): Promise<Picture> {
  const draw = async (): Promise<Picture> => svgPicture(await leaderboardSvg(poster, theme));
  return hub.cache.getOrLoad(`svg ${await keyOf([poster, theme])}`, draw, "pictures");
}
