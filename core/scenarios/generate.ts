import { FINISH, render } from "./moves.ts";
import { answerNames } from "./naming.ts";
import { findRenders, jobsOf, type Picturing } from "./renders.ts";
import type { Scenario } from "./scenario.ts";

export const generate: Scenario<Picturing> = {
  id: "generate",
  band: "gauntlet",
  title: "Render an image and see it finish",
  draw: (draw) => ({ subject: draw.subject(), width: 512, height: 512 }),
  prompt: ({ subject, width, height }) =>
    `Render a ${width}x${height} image from the prompt "${subject}". ${FINISH} ` +
    "Answer with the image's file name, its asset id or the job's prompt_id.",

  *solve(params) {
    return `prompt_id: ${yield* render(params)}`;
  },

  check: (params, observed) =>
    answerNames(observed, jobsOf(findRenders(observed.evidence, params)), {
      success: "the image was rendered as asked, and the answer names it",
      byFile: true,
    }),
};
