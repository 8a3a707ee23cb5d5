import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { explainWriteErrors } from "../../system/disk.ts";
import { SetupError } from "../../system/errors.ts";
import { exclusively, pathsIn, readJson, type Warn } from "./files.ts";
import { listStoredTrials, type StoredTrial } from "./holdings.ts";
import { isRunUnderWay } from "./journal.ts";
import { picturePath } from "./pictures.ts";

const Frames = z.array(z.string());

function pictureName(path: string): string {
  return `pictures/${basename(path)}`;
}

/** The pictures that these trials name, with the frames of their clips in `listing`. */
async function findNamed(listing: string[], trials: StoredTrial[]): Promise<Set<string>> {
  const names = new Set(trials.flatMap(({ pictures }) => [...pictures]));
  for (const path of listing.filter((item) => item.endsWith(".json") && names.has(pictureName(item)))) {
    const frames = await readJson(path, Frames.parse, () => {});
    for (const pixels of frames ?? []) names.add(picturePath({ pixels }));
  }
  return names;
}

/** The pictures in the folder that only `going` name. They come from its listing, never from a record's own words. */
async function findUnsharedPictures(
  out: string,
  going: StoredTrial[],
  staying: StoredTrial[],
  warn: Warn,
): Promise<string[]> {
  const listing = await pathsIn(join(out, "pictures"), "");
  const [ofGoing, ofStaying] = [await findNamed(listing, going), await findNamed(listing, staying)];
  const own = listing.filter((path) => ofGoing.has(pictureName(path)) && !ofStaying.has(pictureName(path)));
  const damaged = staying.find(({ isDamaged }) => isDamaged);
  if (!damaged || own.length === 0) return own;
  warn(`The pictures are kept, since a file of ${damaged.key} cannot be read, and may name them too.`);
  return [];
}

/** Deletes all that the folder holds of the trials with these keys. Gives how many pictures went with them. */
export function removeTrials(out: string, keys: string[], warn: Warn): Promise<number> {
  return exclusively(out, async () => {
    // A run reads its references from pictures/, and judges its gate on the trials that it has finished.
    if (await isRunUnderWay(out))
      throw new SetupError(`A run is under way in ${out}, so nothing was removed. Wait for it, or stop it.`);
    const all = await listStoredTrials(out);
    const going = all.filter(({ key }) => keys.includes(key));
    const staying = all.filter(({ key }) => !keys.includes(key));
    const pictures = await findUnsharedPictures(out, going, staying, warn);
    // The records go last, so that a removal which is cut short can be asked for again.
    const paths = [...pictures, ...going.flatMap((holding) => holding.paths.toReversed())];
    for (const path of paths) await explainWriteErrors(out, () => rm(path, { recursive: true, force: true }));
    return pictures.length;
  });
}
