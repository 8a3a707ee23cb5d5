import type { Evidence, Job, Picture, SavedImage } from "../../record/schema.ts";
import { plural } from "../../record/text.ts";
import type { Problem } from "../finding.ts";
import { distanceText, isWithinTolerance } from "./tolerance.ts";

// Whether a job saved a turn's pictures, from the distances that the witness measured.

/** Previews are free. */
export function savedBy(job: Job): SavedImage[] {
  return job.images.filter(({ type }) => type === "output");
}

/** The place, among a turn's pictures, of the one that `image` is. */
export function placeOf(image: SavedImage, turn: number): number | undefined {
  const nearest = image.nearest?.[turn];
  return nearest && isWithinTolerance(nearest) ? nearest.asked : undefined;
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

/** The saved pictures that are not asked for, and the asked ones that are not saved. Each stands for one other. */
export function leftOver(job: Job, asked: Picture[], turn: number): { extra: SavedImage[]; absent: Picture[] } {
  const savedTimes = new Map<string, number>();
  const askedTimes = new Map<string, number>();
  for (const { pixels } of asked) askedTimes.set(pixels, (askedTimes.get(pixels) ?? 0) + 1);
  const extra = savedBy(job).filter((image) => {
    const pixels = asked[placeOf(image, turn) ?? -1]?.pixels;
    if (pixels === undefined) return true;
    const times = (savedTimes.get(pixels) ?? 0) + 1;
    savedTimes.set(pixels, times);
    return times > (askedTimes.get(pixels) ?? 0);
  });
  const absent = asked.filter(({ pixels }) => {
    const timesLeft = savedTimes.get(pixels) ?? 0;
    savedTimes.set(pixels, timesLeft - 1);
    return timesLeft <= 0;
  });
  return { extra, absent };
}

function sizeText({ width, height }: Picture): string {
  return `${width} x ${height}`;
}

function differenceOf(image: SavedImage, absent: Picture[], turn: number): string {
  const nearest = image.nearest?.[turn];
  const sizes = [...new Set(absent.map(sizeText))];
  if (!nearest || !sizes.includes(sizeText(image))) return `is ${sizeText(image)}, and ${sizes.join(" or ")} was asked`;
  if (isWithinTolerance(nearest)) return "repeats another, in place of one that was asked";
  const other = image.nearest?.findIndex((distance) => distance && isWithinTolerance(distance)) ?? -1;
  if (other >= 0) return `is the one that turn ${other + 1} asks for`;
  const [x, y, width, height] = nearest.region;
  const isWhole = width * height >= 0.95 * image.width * image.height;
  const where = isWhole ? "all over" : `in the ${width} x ${height} region at x ${x}, y ${y}`;
  return `differs from the reference ${where} (${distanceText(nearest)})`;
}

/** How the pictures that a job saved differ from those that a turn asks for, if they do. */
export function mismatchOf(job: Job, asked: Picture[], turn: number): Problem {
  const saved = savedBy(job);
  const { extra, absent } = leftOver(job, asked, turn);
  const [wrong] = extra;
  if (saved.length !== asked.length) {
    const right = saved.length - extra.length;
    return `the job saved ${plural(saved.length, "picture")}, ${right} of them right, and exactly ${asked.length} must be saved`;
  }
  if (!wrong) return asked.length > 0 ? undefined : "the record holds no reference";
  const which =
    asked.length > 1 ? `${extra.length} of ${asked.length} pictures are wrong: ${wrong.filename}` : "the picture";
  const parting = job.turn === turn && job.parting;
  return [`${which} ${differenceOf(wrong, absent, turn)}`, parting].filter(Boolean).join("; ");
}
