import type { Picture } from "../record/schema.ts";

/** PNGs, by their pixels. A long run's do not fit in memory. */
export interface PictureStore {
  put(picture: Picture, png: Uint8Array): Promise<void>;
  get(picture: Picture): Promise<Uint8Array>;
}

/** For commands that keep nothing. */
export function memoryStore(): PictureStore {
  const kept = new Map<string, Uint8Array>();
  return {
    put: async ({ pixels }, png) => void kept.set(pixels, png),
    get: async ({ pixels }) => kept.get(pixels) as Uint8Array,
  };
}
