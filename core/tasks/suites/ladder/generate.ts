import { findingOf } from "../../finding.ts";
import { render } from "../../moves.ts";
import { findRenders, jobConditions, type Picturing } from "../../renders.ts";
import type { Scenario } from "../../suite.ts";
import { drawSubject } from "./draw.ts";
import { FINISH, promptOf } from "./wording.ts";

export const generate: Scenario<Picturing> = {
  id: "generate",
  band: "gauntlet",
  title: "Render an image and see it finish",
  passes: "A job renders the given prompt at 512 x 512 and finishes, and the answer names that job.",
  needs: ["render"],
  answer: { prompt_id: "the job's id" },
  draw: (random) => ({ subject: drawSubject(random), width: 512, height: 512 }),
  prompt: ({ subject, width, height }) => `Render a ${width}x${height} image from ${promptOf(subject)}. ${FINISH}`,

  *solve(params) {
    return { prompt_id: yield* render(params) };
  },

  check(params, observed) {
    const conditions = jobConditions(observed, findRenders(observed, params));
    return findingOf("the image was rendered as asked, and the answer names its job", conditions);
  },
};
