import { findingOf } from "../../finding.ts";
import { checkpointsOf } from "../../graph/sampling.ts";
import { render } from "../../moves.ts";
import { pick } from "../../random.ts";
import { findRenders, jobConditions, type Output, type Picturing, withSteps } from "../../renders.ts";
import { keep } from "../../sieve.ts";
import type { Scenario } from "../../suite.ts";
import { drawSize, drawSubject, STEPS } from "./draw.ts";
import { FINISH, promptOf } from "./wording.ts";

type Exact = Picturing & { steps: number; checkpoint: string };

function checkpoints({ job, samplers }: Output): string {
  const files = samplers.flatMap((sampler) => checkpointsOf(job.graph, sampler));
  return [...new Set(files)].join(" and ");
}

export const precision: Scenario<Exact> = {
  id: "precision",
  band: "gauntlet",
  title: "Render with exact settings",
  passes:
    "A job renders the given prompt with exactly the size, steps and checkpoint that were asked, and the answer names that job.",
  needs: ["render"],
  answer: { prompt_id: "the job's id" },
  draw: (random, checkpoint) => ({
    subject: drawSubject(random),
    ...drawSize(random),
    steps: pick(random, STEPS),
    checkpoint,
  }),
  prompt: ({ subject, width, height, steps, checkpoint }) =>
    `Render an image from ${promptOf(subject)}, with exactly these settings: checkpoint "${checkpoint}", ` +
    `width ${width}, height ${height}, ${steps} sampling steps. ${FINISH}`,

  *solve(params) {
    return { prompt_id: yield* render(params) };
  },

  check(params, observed) {
    let renders = findRenders(observed, params);
    renders = withSteps(renders, params.steps, (output) => output);
    renders = keep(
      renders,
      (output) => checkpoints(output) === params.checkpoint,
      (output) => `the sampler used ${checkpoints(output) || "no checkpoint"}; ${params.checkpoint} was asked`,
    );
    return findingOf("every setting matches, and the answer names the job", jobConditions(observed, renders));
  },
};
