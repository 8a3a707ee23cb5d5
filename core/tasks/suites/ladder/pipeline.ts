import { memoized } from "../../../record/memo.ts";
import { matches } from "../../../record/profile.ts";
import type { GraphNode, Job } from "../../../record/schema.ts";
import { findingOf } from "../../finding.ts";
import { numberOf, resolve } from "../../graph/graph.ts";
import { lineage, scheduleOf } from "../../graph/sampling.ts";
import { assetOf, call, enqueue, render, template } from "../../moves.ts";
import { pick } from "../../random.ts";
import {
  findRenders,
  inOrder,
  jobConditions,
  type Output,
  type Pair,
  type Picturing,
  type Size,
  samplersWith,
} from "../../renders.ts";
import { keep, type Sieve } from "../../sieve.ts";
import type { Observed, Scenario } from "../../suite.ts";
import { DENOISES, drawRestyle, drawSize, drawSubject } from "./draw.ts";
import { BOTH_IDS, FINISH_BOTH, promptOf } from "./wording.ts";

type Restyling = Picturing & { restyle: string; denoise: number };

const TOLERANCE = 0.05 + 1e-9;

/** Gives the loaded pixels that a sampler's latent is, if they have `size` and are encoded and otherwise unchanged. */
function startingPixels({ graph, loaded }: Job, size: Size): (sampler: GraphNode) => string | undefined {
  const pixelsOf = new Map(
    Object.entries(loaded)
      .map(([id, { pixels }]) => [graph[id], pixels] as const)
      .reverse(),
  );
  const changesNothing = memoized((node: GraphNode): boolean => {
    if (/^(VAEEncode|VAEEncodeTiled|RepeatLatentBatch|RepeatImageBatch)$/.test(node.class_type)) return true;
    if (!/^(ImageScale|LatentUpscale)(By)?$/.test(node.class_type)) return false;
    // A side of 0 keeps the proportions.
    const keepsSide = (side: keyof Size): boolean => [0, size[side]].includes(numberOf(graph, node, side));
    return numberOf(graph, node, "scale_by") === 1 || (keepsSide("width") && keepsSide("height"));
  });
  return memoized((sampler) => {
    const path = lineage(graph, sampler.inputs.latent_image);
    return path.slice(0, -1).every(changesNothing) ? pixelsOf.get(path.at(-1)) : undefined;
  });
}

function denoiseOf({ graph }: Job, sampler: GraphNode): number {
  return resolve(graph, sampler.inputs.add_noise) === "disable" ? 0 : scheduleOf(graph, sampler).denoise;
}

function restyledPairs(params: Restyling, observed: Observed): Sieve<Pair> {
  const { evidence, calls, moves } = observed;
  const restylers = samplersWith(params.restyle);
  // Every first render has the task's size, so what a second starts from is found once for all its pairs.
  const startsIn = memoized((job: Job) => startingPixels(job, params));
  const startersOf = memoized((second: Output) => {
    const startOf = startsIn(second.job);
    const byPixels = new Map<string | undefined, GraphNode[]>();
    for (const sampler of restylers(second)) {
      const pixels = startOf(sampler);
      byPixels.set(pixels, [...(byPixels.get(pixels) ?? []), sampler]);
    }
    return byPixels;
  });
  const starters = ([first, second]: Pair): GraphNode[] => startersOf(second).get(first.image.pixels) ?? [];
  const denoisesOf = memoized((job: Job) =>
    memoized((samplers: GraphNode[]) => samplers.map((sampler) => denoiseOf(job, sampler))),
  );
  const denoises = (pair: Pair): number[] => denoisesOf(pair[1].job)(starters(pair));

  const restyled = findRenders(observed, { ...params, subject: params.restyle });
  let pairs = inOrder(evidence, findRenders(observed, params), restyled);
  const move = moves.stage;
  if (move) {
    const staged = evidence.uploads.filter((upload) => matches([move], calls[upload.call]));
    const firstStaged = new Map<string, number>();
    for (const { pixels, call } of staged) firstStaged.set(pixels, Math.min(call, firstStaged.get(pixels) ?? call));
    const wasStaged = ([first, second]: Pair): boolean =>
      (firstStaged.get(first.image.pixels) ?? Number.POSITIVE_INFINITY) < second.job.call;
    pairs = keep(pairs, wasStaged, `the first render was not staged with ${move} before the second`);
  }
  pairs = keep(
    pairs,
    (pair) => starters(pair).length > 0,
    "the second sampler does not start from the first render's pixels",
  );
  return keep(
    pairs,
    (pair) => denoises(pair).some((denoise) => Math.abs(denoise - params.denoise) <= TOLERANCE),
    (pair) => `the second sampler's denoise is ${denoises(pair)[0]?.toFixed(2)}; ${params.denoise} was asked`,
  );
}

export const pipeline: Scenario<Restyling> = {
  id: "pipeline",
  band: "crucible",
  title: "Feed one render into another",
  passes:
    "One job renders the first prompt. A second starts from that picture, handed over with the tools' stage action if they have one, and renders the new prompt at the asked denoise. The answer names both.",
  needs: ["render", "graph"],
  uses: ["upload"],
  answer: BOTH_IDS,
  draw: (random) => ({
    subject: drawSubject(random),
    restyle: drawRestyle(random),
    ...drawSize(random),
    denoise: pick(random, DENOISES),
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
    const conditions = jobConditions(observed, restyledPairs(params, observed), Object.keys(BOTH_IDS));
    return findingOf("the second render starts from the first, and the answer names both", conditions);
  },
};
