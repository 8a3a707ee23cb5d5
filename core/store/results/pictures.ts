import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { PictureStore } from "../../episode/picture-store.ts";
import { messageOf } from "../../record/errors.ts";
import type { Picture } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import { save } from "./files.ts";

/** Where a results folder keeps a picture that a record names. A clip is a JSON list of its frames' `pixels`. */
export function picturePath({ pixels, frames }: Pick<Picture, "pixels" | "frames">): string {
  return `pictures/${pixels.slice(0, 20)}.${frames === undefined ? "png" : "json"}`;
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
