import type { AskedPicture, Evidence, Job, Picture, PictureEvidence, SavedImage } from "../../record/schema.ts";
import { plural } from "../../record/text.ts";
import type { Problem } from "../finding.ts";
import { describeClipMismatch } from "./clips.ts";
import { distanceText, isWithin, ROUNDING } from "./tolerance.ts";

// Whether a job saved a turn's pictures, from the digests and distances that the witness recorded.

/** What each turn asks for, and how near a picture of another computation must come. */
export type Wanted = Pick<PictureEvidence, "asked" | "tolerances">;

export const NOTHING_WANTED: Wanted = { asked: [] };
/** From this share of its pixels on, a picture differs all over. */
const NEARLY_ALL = 0.95;

/** Previews are free. */
export function savedBy(job: Job): SavedImage[] {
  return job.images.filter(({ type }) => type === "output");
}

/** The job with this id, if it was made by the end of `turn`. */
export function findNamedJob(jobs: Job[], id: string | undefined, turn: number): Job | undefined {
  const wanted = id?.toLowerCase();
  return jobs.find((job) => job.id.toLowerCase() === wanted && (job.turn ?? 0) <= turn);
}

/** Of the jobs that saved something, the one that a turn's answer names by `id`, or else the turn's last. */
export function findAnsweringJob(jobs: Job[], id: string | undefined, turn: number): Job | undefined {
  const made = jobs.filter((job) => job.status === "success" && savedBy(job).length > 0);
  return findNamedJob(made, id, turn) ?? made.findLast((job) => (job.turn ?? 0) === turn);
}

export function isSameComputation(one: AskedPicture, other: AskedPicture): boolean {
  return one.computation !== undefined && one.computation === other.computation;
}

/** The picture of a turn that `image` is: by the same computation, or else by pixels within the tolerance. */
export function findAsked(image: SavedImage, turn: number, { asked, tolerances }: Wanted): AskedPicture | undefined {
  const nearest = image.nearest?.[turn];
  const near = nearest && isWithin(nearest, tolerances?.[turn] ?? ROUNDING) ? asked[turn]?.[nearest.asked] : undefined;
  const computed = asked[turn]?.filter((picture) => isSameComputation(image, picture)) ?? [];
  return [...computed, near].find((picture) => picture && !describeClipMismatch(image, picture));
}

/** The jobs that loaded pixels from elsewhere, themselves or through an earlier job. */
export function foreignJobs({ jobs, pictures }: Evidence): Set<Job> {
  const own = new Set(pictures?.given.map(({ pixels }) => pixels));
  const foreign = new Set<Job>();
  for (const job of jobs) {
    if (Object.values(job.loaded).some(({ pixels }) => !own.has(pixels))) foreign.add(job);
    else for (const { pixels } of job.images) own.add(pixels);
  }
  return foreign;
}

/** Whether either may stand for the other, as when a reference saves one picture twice. */
export function areAlike(one: AskedPicture, other: AskedPicture): boolean {
  return (one.pixels === other.pixels || isSameComputation(one, other)) && !describeClipMismatch(one, other);
}

/** The saved pictures that are not asked for, and the asked ones that are not saved. Each stands for one other. */
export function leftOver(job: Job, turn: number, wanted: Wanted): { extra: SavedImage[]; absent: AskedPicture[] } {
  const absent = [...(wanted.asked[turn] ?? [])];
  const extra = savedBy(job).filter((image) => {
    const found = findAsked(image, turn, wanted);
    const place = found ? absent.findIndex((picture) => areAlike(picture, found)) : -1;
    if (place >= 0) absent.splice(place, 1);
    return place < 0;
  });
  return { extra, absent };
}

function sizeText({ width, height }: Picture): string {
  return `${width} x ${height}`;
}

function describeDifference(image: SavedImage, absent: AskedPicture[], turn: number, wanted: Wanted): string {
  const nearest = image.nearest?.[turn];
  const sizes = [...new Set(absent.map(sizeText))];
  const mismatches = absent.map((picture) => describeClipMismatch(image, picture));
  const [mismatch] = mismatches;
  if (mismatch && mismatches.every(Boolean)) return mismatch;
  if (!nearest || !sizes.includes(sizeText(image))) return `is ${sizeText(image)}, and ${sizes.join(" or ")} was asked`;
  if (findAsked(image, turn, wanted)) return "repeats another, in place of one that was asked";
  const other = wanted.asked.findIndex((_pictures, index) => findAsked(image, index, wanted));
  if (other >= 0) return `is the one that turn ${other + 1} asks for`;
  const [x, y, width, height] = nearest.region;
  const { share = 1 } = nearest;
  let where = share >= NEARLY_ALL ? "all over" : `in ${Math.max(1, Math.round(100 * share))}% of its pixels`;
  if (width * height < NEARLY_ALL * image.width * image.height)
    where = `in the ${width} x ${height} region at x ${x}, y ${y}`;
  if (nearest.frame !== undefined) where = `most in frame ${nearest.frame + 1} of ${image.frames}, ${where}`;
  return `differs from the reference ${where} (${distanceText(nearest)})`;
}

function nounFor(pictures: AskedPicture[]): string {
  if (!pictures.some(({ clip }) => clip)) return "picture";
  return pictures.every(({ clip }) => clip) ? "clip" : "file";
}

/** How the pictures that a job saved differ from those that a turn asks for, if they do. */
export function mismatchOf(job: Job, turn: number, wanted: Wanted): Problem {
  const [saved, asked] = [savedBy(job), wanted.asked[turn] ?? []];
  const { extra, absent } = leftOver(job, turn, wanted);
  const [wrong] = extra;
  const noun = nounFor([...asked, ...saved]);
  if (saved.length !== asked.length) {
    const repeats = extra.filter((image) => findAsked(image, turn, wanted)).length;
    const right = saved.length - extra.length + repeats;
    const kinds = `${right} of them right${repeats > 0 ? ` but ${plural(repeats, "repeat")} among those` : ""}`;
    return `the job saved ${plural(saved.length, noun)}, ${kinds}, and exactly ${asked.length} must be saved`;
  }
  if (!wrong) return asked.length > 0 ? undefined : "the record holds no reference";
  const which =
    asked.length > 1 ? `${extra.length} of ${asked.length} ${noun}s are wrong: ${wrong.filename}` : `the ${noun}`;
  const parting = job.turn === turn && job.parting;
  return [`${which} ${describeDifference(wrong, absent, turn, wanted)}`, parting].filter(Boolean).join("; ");
}
