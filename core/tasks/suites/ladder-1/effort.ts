/** An answer that no check could read in time that follows its length. It does not pass, for this reason. */
export class Unreadable extends Error {}

/**
 * In steps of about one character searched. An answer of the greatest length that lists nothing but a thousand of the
 * server's files takes under half of it.
 */
const MAX_STEPS = 40_000_000;
/** What it takes to look at the text around a name. */
export const STEPS_A_PLACE = 100;

/** Counts the work of looking for many names in one answer, which both can be made to multiply. */
export class Effort {
  #left = MAX_STEPS;

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw new Unreadable("the answer resembles too many of the server's names to be read");
  }
}
