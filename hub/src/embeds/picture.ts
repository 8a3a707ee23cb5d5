import { LAG_S } from "../cache.ts";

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
