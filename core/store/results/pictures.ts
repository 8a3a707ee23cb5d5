import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../record/errors.ts";
import type { Picture } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import { save } from "./files.ts";

/** PNGs, by their pixels. A long run's do not fit in memory. */
export interface PictureStore {
  put(picture: Picture, png: Uint8Array): Promise<void>;
  get(picture: Picture): Promise<Uint8Array>;
}

/** Where a results folder keeps a picture that a record names. */
export function picturePath({ pixels }: Picture): string {
  return `pictures/${pixels.slice(0, 20)}.png`;
}

export function folderStore(out: string): PictureStore {
  // Written once in each run, whatever is there: a folder may be somebody else's.
  const written = new Map<string, Promise<void>>();
  return {
    put(picture, png) {
      const writing = written.get(picture.pixels) ?? save(join(out, picturePath(picture)), png);
      written.set(picture.pixels, writing);
      return writing;
    },
    get: (picture) =>
      readFile(join(out, picturePath(picture))).catch((error) => {
        throw new Outage(`a picture has gone from the results folder (${messageOf(error)})`);
      }),
  };
}

/** For commands that keep nothing. */
export function memoryStore(): PictureStore {
  const kept = new Map<string, Uint8Array>();
  return {
    put: async ({ pixels }, png) => void kept.set(pixels, png),
    get: async ({ pixels }) => kept.get(pixels) as Uint8Array,
  };
}
