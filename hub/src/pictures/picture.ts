import { LAG_S } from "../memory.ts";

export interface Picture {
  body: Uint8Array<ArrayBuffer>;
  headers: Record<string, string>;
}

export function pictureOf(body: Picture["body"], hash: string, cacheControl = `public, max-age=${LAG_S}`): Picture {
  const headers = {
    "content-type": "image/svg+xml; charset=utf-8",
    "content-security-policy": "default-src 'none'",
    "cache-control": cacheControl,
    etag: `"${hash}"`,
  };
  return { body, headers };
}
