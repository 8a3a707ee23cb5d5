import type { Finding } from "../../finding.ts";
import type { Observed, Params, Scenario } from "../../suite.ts";
import { Unreadable } from "./effort.ts";
import { plainAnswer } from "./prose.ts";

/** What a check looks at, with the final reply as plain text. */
export type Heard = Omit<Observed, "answer"> & { answer: string };

export const pass = (reason: string): Finding => ({ pass: true, reason });
export const fail = (reason: string): Finding => ({ pass: false, reason });

const IN_PROSE = "The answer is read as prose, and must not offer conflicting values.";
const SEEN = "A tool must also have shown the model that each job finished.";

interface InProse<P extends Params> extends Required<Pick<Scenario<P>, "prompt" | "solve" | "bluff">> {
  check(params: P, heard: Heard, observed: Observed): Finding;
}

/** A scenario of the ladder with its id, needs and draws, but asked and answered in prose. */
export function inProse<P extends Params>(base: Scenario<P>, { check, ...prose }: InProse<P>): Scenario<P> {
  const { id, band, title, passes, needs, uses, draw } = base;
  return {
    ...{ id, band, title, needs, uses, draw },
    passes: [passes, IN_PROSE, needs.some((need) => need === "render" || need === "graph") && SEEN]
      .filter(Boolean)
      .join(" "),
    ...prose,
    check(params, observed) {
      try {
        return check(params, { ...observed, answer: plainAnswer(observed.reply) }, observed);
      } catch (error) {
        if (error instanceof Unreadable) return fail(error.message);
        throw error;
      }
    },
  };
}
