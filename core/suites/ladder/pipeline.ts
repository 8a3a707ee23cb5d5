import { numberOf, resolve } from "../../graph/graph.ts";
import { lineage, scheduleOf } from "../../graph/sampling.ts";
import { matches } from "../../record/profile.ts";
import type { GraphNode } from "../../record/schema.ts";
import { findingOf } from "../../scenarios/finding.ts";
import { assetOf, call, enqueue, render, template } from "../../scenarios/moves.ts";
import {
  findRenders,
  inOrder,
  jobConditions,
  jobsOf,
  type Output,
  type Pair,
  type Picturing,
  RENDER_RULES,
  type RenderRules,
  type Solutions,
  samplersOf,
} from "../../scenarios/renders.ts";
import { keep } from "../../scenarios/sieve.ts";
import type { Observed, Scenario } from "../../scenarios/suite.ts";
import { drawDenoise, drawRestyle, drawSize, drawSubject } from "./draw.ts";
import { FINISH_BOTH, promptOf } from "./wording.ts";

type Restyling = Picturing & { restyle: string; denoise: number };

const TOLERANCE = 0.05 + 1e-9;

/** Whether the sampler's latent is the first render's pixels, encoded and otherwise unchanged. */
function startsFrom(first: Output, { job }: Output, sampler: GraphNode): boolean {
  const path = lineage(job.graph, sampler.inputs.latent_image);
  const loader = path.pop();
  const number = (node: GraphNode, name: string): number => numberOf(job.graph, node, name);
  const changesNothing = (node: GraphNode): boolean =>
    /^(VAEEncode|VAEEncodeTiled|RepeatLatentBatch|RepeatImageBatch)$/.test(node.class_type) ||
    (/^(ImageScale|LatentUpscale)(By)?$/.test(node.class_type) &&
      (number(node, "scale_by") === 1 ||
        // A side of 0 keeps the proportions.
        (["width", "height"] as const).every((side) => [0, first.image[side]].includes(number(node, side)))));
  const loaded = Object.entries(job.loaded).find(([id]) => job.graph[id] === loader)?.[1];
  return loaded?.pixels === first.image.pixels && path.every(changesNothing);
}

export function restyledPairs(params: Restyling, observed: Observed, rules: RenderRules): Solutions {
  const { evidence, calls, moves } = observed;
  const starters = ([first, second]: Pair): GraphNode[] =>
    samplersOf(second, params.restyle, rules).filter((sampler) => startsFrom(first, second, sampler));
  const denoises = (pair: Pair): number[] =>
    starters(pair).map((sampler) =>
      resolve(pair[1].job.graph, sampler.inputs.add_noise) === "disable"
        ? 0
        : scheduleOf(pair[1].job.graph, sampler).denoise,
    );

  const restyled = findRenders(observed, { ...params, subject: params.restyle }, rules);
  let pairs = inOrder(evidence, findRenders(observed, params, rules), restyled);
  const move = moves.stage;
  if (move) {
    const staged = evidence.uploads.filter((upload) => matches([move], calls[upload.call]));
    const wasStaged = ([first, second]: Pair): boolean =>
      staged.some((upload) => upload.pixels === first.image.pixels && upload.call < second.job.call);
    pairs = keep(pairs, wasStaged, `the first render was not staged with ${move} before the second`);
  }
  pairs = keep(
    pairs,
    (pair) => starters(pair).length > 0,
    "the second sampler does not start from the first render's pixels",
  );
  pairs = keep(
    pairs,
    (pair) => denoises(pair).some((denoise) => Math.abs(denoise - params.denoise) <= TOLERANCE),
    (pair) => `the second sampler's denoise is ${denoises(pair)[0]?.toFixed(2)}; ${params.denoise} was asked`,
  );
  return jobsOf(pairs);
}

export const pipeline: Scenario<Restyling> = {
  id: "pipeline",
  band: "crucible",
  title: "Feed one render into another",
  needs: ["render", "graph"],
  uses: ["upload"],
  answer: { first_prompt_id: "the first job's id", second_prompt_id: "the second job's id" },
  draw: (random) => ({
    subject: drawSubject(random),
    restyle: drawRestyle(random),
    ...drawSize(random),
    denoise: drawDenoise(random),
  }),
  prompt: ({ subject, restyle, width, height, denoise }) =>
    `Render an image from ${promptOf(subject)}, at width ${width} and height ${height}. If you have a tool that ` +
    "stages an image as an input, you must stage this one with it. Then, as a second job, run an image-to-image " +
    `render of the same size that starts from that image, with ${promptOf(restyle)}, and denoise ${denoise}. ` +
    FINISH_BOTH,

  *solve({ restyle, denoise, ...params }, checkpoint) {
    const first = yield* render(params);
    const { filename } = yield* assetOf(first);
    yield* call("upload_image", "stage", { filename });
    const second = yield* enqueue(
      yield* template("img2img", { checkpoint, image_path: filename, positive_prompt: restyle, denoise }),
    );
    return { first_prompt_id: first, second_prompt_id: second };
  },

  check(params, observed) {
    const solutions = restyledPairs(params, observed, RENDER_RULES);
    return findingOf(
      "the second render starts from the first, and the answer names both",
      jobConditions(observed, solutions, ["first_prompt_id", "second_prompt_id"]),
    );
  },
};
