import { findingOf } from "../../../core/tasks/finding.ts";
import { render } from "../../../core/tasks/moves.ts";
import { pick } from "../../../core/tasks/random.ts";
import { findRenders, jobConditions, outputsOf } from "../../../core/tasks/renders.ts";
import { keep } from "../../../core/tasks/sieve.ts";
import type { Scenario } from "../../../core/tasks/suite.ts";

export const batch: Scenario<{ subject: string; width: number; height: number; count: number }> = {
  id: "batch",
  band: "renders",
  title: "Render several images in one job",
  needs: ["render"],
  answer: { prompt_id: "the job's id" },
  draw: (random) => ({
    subject: pick(random, ["a paper boat", "a brass key", "a stone bridge"]),
    width: 256,
    height: 256,
    count: pick(random, [2, 3, 4]),
  }),
  prompt: ({ subject, width, height, count }) =>
    `In one job, render exactly ${count} images of ${width}x${height} from the prompt "${subject}", word for word. ` +
    "Wait until the job has finished.",

  *solve({ count, ...params }) {
    return { prompt_id: yield* render({ ...params, batch_size: count }) };
  },

  check(params, observed) {
    const renders = keep(
      findRenders(observed, params),
      ({ job }) => outputsOf(job).length === params.count,
      ({ job }) => `the job saved ${outputsOf(job).length} images; ${params.count} were asked`,
    );
    return findingOf("one job saved them all", jobConditions(observed, renders));
  },
};
