import { checkpointsOf } from "../graph/sampling.ts";
import { FINISH, render } from "./moves.ts";
import { answerNames } from "./naming.ts";
import { findRenders, jobsOf, keep, type Output, type Picturing, withSteps } from "./renders.ts";
import type { Scenario } from "./scenario.ts";

function checkpoints(output: Output): string {
  return [...new Set(output.samplers.flatMap((sampler) => checkpointsOf(output.job.graph, sampler)))].join(" and ");
}

export const precision: Scenario<Picturing & { steps: number; checkpoint: string }> = {
  id: "precision",
  band: "gauntlet",
  title: "Render with exact settings",
  draw: (draw, checkpoint) => ({ subject: draw.subject(), ...draw.size(), steps: draw.steps(), checkpoint }),
  prompt: ({ subject, width, height, steps, checkpoint }) =>
    `Render an image from the prompt "${subject}" with exactly these settings: checkpoint "${checkpoint}", ` +
    `width ${width}, height ${height}, ${steps} sampling steps. ${FINISH} Answer with that job's prompt_id, and no other.`,

  *solve(params) {
    return `prompt_id: ${yield* render(params)}`;
  },

  check(params, observed) {
    const renders = keep(
      withSteps(findRenders(observed.evidence, params), params.steps, (output) => output),
      (output) => checkpoints(output) === params.checkpoint,
      (output) => `the sampler used ${checkpoints(output) || "no checkpoint"}; ${params.checkpoint} was asked`,
    );
    return answerNames(observed, jobsOf(renders), { success: "every setting matches, and the answer names the job" });
  },
};
