import { hash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Bitmap, bitmapOf } from "../comfy/png.ts";
import type { Picture } from "../record/schema.ts";
import { Outage } from "../system/errors.ts";

/**
 * PNGs, by their pixels. A long run's do not fit in memory. A clip is kept as the JSON list of its frames' pixels, and
 * each frame as a picture of its own.
 */
export interface PictureStore {
  put(picture: Picture, bytes: Uint8Array): Promise<void>;
  get(picture: Picture): Promise<Uint8Array>;
}

/** For a few pictures that nobody keeps. */
export function memoryStore(): PictureStore {
  const kept = new Map<string, Uint8Array>();
  return {
    put: async ({ pixels }, bytes) => void kept.set(pixels, bytes),
    get: async ({ pixels }) => kept.get(pixels) as Uint8Array,
  };
}

/** In a folder that its caller deletes afterwards. */
export function scratchStore(folder: string): PictureStore {
  return {
    put: ({ pixels }, bytes) => writeFile(join(folder, pixels), bytes),
    get: ({ pixels }) => readFile(join(folder, pixels)),
  };
}

const CHANGED = "a picture in the results folder has been changed";

export async function loadBitmap(store: PictureStore, picture: Picture): Promise<Bitmap> {
  const bitmap = bitmapOf(await store.get(picture));
  if (bitmap?.pixels !== picture.pixels) throw new Outage(CHANGED);
  return bitmap;
}

/** A still picture is its own only frame. */
export async function listFrames(store: PictureStore, picture: Picture): Promise<Picture[]> {
  if (picture.frames === undefined) return [picture];
  const list = await store.get(picture);
  if (hash("sha256", list) !== picture.pixels) throw new Outage(CHANGED);
  const frames: string[] = JSON.parse(Buffer.from(list).toString());
  return frames.map((pixels) => ({ width: picture.width, height: picture.height, pixels }));
}

/** Decodes one frame at a time. */
export async function* loadFrames(store: PictureStore, picture: Picture): AsyncIterable<Bitmap> {
  for (const frame of await listFrames(store, picture)) yield loadBitmap(store, frame);
}
