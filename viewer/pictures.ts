import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Context, Hono } from "hono";
import { PNG } from "pngjs";
import { type Bitmap, bitmapOf } from "../core/comfy/png.ts";
import { distanceBetween } from "../core/episode/references/distance.ts";
import { tryJson } from "../core/record/json.ts";
import type { Picture } from "../core/record/schema.ts";
import { picturePath } from "../core/store/results/pictures.ts";
import { notFound } from "../hub/src/problem.ts";

/** A record may be a stranger's, so a picture's name is a path only if it is a hash. */
const FILE = /^[0-9a-f]{20}\.(png|json)$/;
const CHANNELS = 4;
const BRIGHTEST = 255;
/** The least that a pixel which differs at all is given, so that it can be seen. */
const FAINTEST = 48;

/** The name of a picture's file, if the folder has it. */
export function findPictureFile(out: string, picture: Picture): string | undefined {
  const file = picturePath(picture).slice("pictures/".length);
  return FILE.test(file) && existsSync(join(out, "pictures", file)) ? file : undefined;
}

/** Black where two pictures are equal, and from red to yellow as they part. Undefined if their sizes differ. */
export function drawDifference(one: Bitmap, other: Bitmap): Buffer | undefined {
  const distance = distanceBetween(one, other);
  if (!distance) return undefined;
  const png = new PNG({ width: one.width, height: one.height });
  for (let start = 0; start < one.data.length; start += CHANNELS) {
    let gap = 0;
    for (let at = start; at < start + CHANNELS; at++)
      gap = Math.max(gap, Math.abs((one.data[at] as number) - (other.data[at] as number)));
    const share = gap === 0 ? 0 : gap / distance.largest;
    png.data[start] = gap === 0 ? 0 : Math.min(BRIGHTEST, FAINTEST + 2 * share * (BRIGHTEST - FAINTEST));
    png.data[start + 1] = Math.max(0, 2 * share - 1) * BRIGHTEST;
    png.data[start + 3] = BRIGHTEST;
  }
  return PNG.sync.write(png);
}

/** A clip's address takes `?frame=`, from 0. */
export function pictureRoutes(out: string): Hono {
  const readStored = async (file: string): Promise<Buffer> => {
    const bytes = FILE.test(file) && (await readFile(join(out, "pictures", file)).catch(() => undefined));
    if (!bytes) throw notFound("picture");
    return bytes;
  };
  const read = async (c: Context, parameter: string): Promise<Buffer> => {
    const file = c.req.param(parameter) ?? "";
    const bytes = await readStored(file);
    if (file.endsWith(".png")) return bytes;
    const frames = tryJson(bytes.toString());
    const pixels = Array.isArray(frames) && frames[Number(c.req.query("frame") ?? 0)];
    return readStored(basename(picturePath({ pixels: String(pixels) })));
  };
  // A file is named by its pixels, so it never changes.
  const send = (png: Uint8Array): Response =>
    new Response(new Uint8Array(png), { headers: { "content-type": "image/png", "cache-control": "max-age=3600" } });
  return new Hono()
    .get("/pictures/:file", async (c) => send(await read(c, "file")))
    .get("/difference/:one/:other", async (c) => {
      const [one, other] = [bitmapOf(await read(c, "one")), bitmapOf(await read(c, "other"))];
      const difference = one && other && drawDifference(one, other);
      if (!difference) throw notFound("difference: the pictures are damaged, or of two sizes");
      return send(difference);
    });
}
