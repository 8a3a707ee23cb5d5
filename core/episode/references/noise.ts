import { type Job, MAX_TOLERANCE, type Tolerance } from "../../record/schema.ts";
import { mismatchOf, type Wanted } from "../../tasks/picture-checks/match.ts";
import { distanceText, isWithin, ROUNDING } from "../../tasks/picture-checks/tolerance.ts";
import type { Prepared } from "./prepare.ts";
import { measureJob, type Reference, wantedBy } from "./reference.ts";
import { Undecidable } from "./renderer.ts";

// Which tolerance an attempt is judged by, and when no tolerance can tell a right picture from a wrong one.

const ANY_DIFFERENCE: Tolerance = { largest: Number.POSITIVE_INFINITY, mean: Number.POSITIVE_INFINITY };

/** Wrong answers to a turn that the task itself knows, by name. Its near misses are rendered when first needed. */
async function knownMisses(prepared: Prepared, turn: number): Promise<[string, Job][]> {
  const { bench, references, spec, copies, nearMisses } = prepared;
  const measured = async (): Promise<[string, Job][]> => {
    const made = [...copies];
    for (const [index, { rendering }] of references.entries()) made.push([`turn ${index + 1}'s picture`, rendering]);
    for (const [name, graph] of Object.entries(spec.turns[turn]?.wrong ?? {})) {
      // `suite check` tells the author of one that does not run.
      const rendering = await bench.renderer.tryRender(graph);
      if (rendering) made.push([`the near miss ${name}`, rendering]);
    }
    return Promise.all(made.map(async ([name, one]) => [name, await measureJob(bench.store, one, references)]));
  };
  nearMisses[turn] ??= await measured();
  return nearMisses[turn];
}

/** Why a picture that lies within a turn's noise may as well be a wrong one, if it may. */
async function findDoubt(prepared: Prepared, turn: number): Promise<string | undefined> {
  const { references } = prepared;
  const { reach, noise } = references[turn] as Reference;
  if (!isWithin(reach, MAX_TOLERANCE)) return `two runs of the reference differ too much (${distanceText(noise)})`;
  const [loose, strict] = [wantedBy(references), wantedBy(references, () => ROUNDING)];
  const misses = await knownMisses(prepared, turn);
  const [name] = misses.find(([, job]) => !mismatchOf(job, turn, loose) && mismatchOf(job, turn, strict)) ?? [];
  return name && `so is ${name} (${distanceText(reach)})`;
}

/**
 * What an attempt is judged by. `score` gives its score under any tolerances. Throws an Undecidable if the score rests
 * on pictures that this server's noise does not tell from wrong ones.
 */
export async function settleTolerances(prepared: Prepared, score: (wanted: Wanted) => number): Promise<Wanted> {
  const { references } = prepared;
  const reachOf = ({ reach }: Reference): Tolerance => reach;
  // The card may have changed since the reference ran, as it does when an LLM fills it.
  if (score(wantedBy(references, () => ANY_DIFFERENCE)) > score(wantedBy(references, reachOf)))
    for (const reference of references) await reference.runAgain();

  const withNoise = score(wantedBy(references, reachOf));
  const doubted = new Set<Reference>();
  const withoutDoubted = (): Wanted => wantedBy(references, (one) => (doubted.has(one) ? ROUNDING : one.reach));
  if (withNoise > score(wantedBy(references, () => ROUNDING))) {
    for (const [turn, reference] of references.entries()) {
      const doubt = await findDoubt(prepared, turn);
      if (doubt) doubted.add(reference);
      if (score(withoutDoubted()) < withNoise)
        throw new Undecidable(`the picture is within this server's noise, but cannot be judged: ${doubt}`);
    }
  }
  return wantedBy(references);
}
