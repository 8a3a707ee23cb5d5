import { memoized } from "../../record/memo.ts";
import type { AskedPicture, Distance, Picture, SavedImage } from "../../record/schema.ts";
import { describeClipMismatch } from "../../tasks/picture-checks/clips.ts";
import { listFrames, loadBitmap, type PictureStore } from "../picture-store.ts";
import { distanceBetween, NO_DISTANCE } from "./distance.ts";

// Distances between pictures, and between clips, that a store holds.

type Nearest = NonNullable<SavedImage["nearest"]>;

/** Clips are as far apart as their worst frames, so that many right frames do not hide a wrong one. */
async function compareClips(store: PictureStore, one: Picture, other: Picture): Promise<Distance | undefined> {
  const [frames, otherFrames] = [await listFrames(store, one), await listFrames(store, other)];
  let [worst, largest]: [Distance, number] = [NO_DISTANCE, 0];
  for (const [index, frame] of frames.entries()) {
    const distance = await compare(store, frame, otherFrames[index] as Picture);
    if (!distance) return undefined;
    if (distance.mean > worst.mean) worst = { ...distance, frame: index };
    largest = Math.max(largest, distance.largest);
  }
  return { ...worst, largest };
}

/** Undefined where the sizes or the numbers of frames differ. `load` gives the pixels of a still picture. */
export async function compare(
  store: PictureStore,
  one: Picture,
  other: Picture,
  load = (picture: Picture) => loadBitmap(store, picture),
): Promise<Distance | undefined> {
  if (one.width !== other.width || one.height !== other.height || one.frames !== other.frames) return undefined;
  if (one.pixels === other.pixels) return NO_DISTANCE;
  if (one.frames !== undefined) return compareClips(store, one, other);
  return distanceBetween(await load(one), await load(other));
}

/** Those of `asked` that can be the nearest: of the picture's own kind if any is, and the very same if one is. */
function narrowDown(picture: AskedPicture, asked: AskedPicture[]): AskedPicture[] {
  const ofItsKind = asked.filter((other) => !describeClipMismatch(picture, other));
  const candidates = ofItsKind.length > 0 ? ofItsKind : asked;
  const same = candidates.find(({ pixels }) => pixels === picture.pixels);
  return same ? [same] : candidates;
}

/** Gives a function that finds, for each turn, the nearest of what that turn asks for. It keeps those stills decoded. */
export function createMeasure(
  store: PictureStore,
  turns: AskedPicture[][],
): (picture: AskedPicture) => Promise<Nearest> {
  const loadAsked = memoized((picture: Picture) => loadBitmap(store, picture));
  return async (picture) => {
    const loadOwn = memoized((own: Picture) => loadBitmap(store, own));
    const nearest: Nearest = [];
    for (const asked of turns) {
      let best: Nearest[0] = null;
      for (const other of narrowDown(picture, asked)) {
        const distance = await compare(store, picture, other, (one) => (one === picture ? loadOwn : loadAsked)(one));
        if (distance && (!best || distance.mean < best.mean)) best = { ...distance, asked: asked.indexOf(other) };
      }
      nearest.push(best);
    }
    return nearest;
  };
}
