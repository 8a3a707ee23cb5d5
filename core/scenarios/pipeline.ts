import { numberOf } from "../graph/graph.ts";
import { lineage, scheduleOf } from "../graph/sampling.ts";
import { matches } from "../record/profile.ts";
import type { GraphNode } from "../record/schema.ts";
import { assetOf, call, enqueue, FINISH_EACH, render, template } from "./moves.ts";
import { answerNames } from "./naming.ts";
import { findRenders, inOrder, jobsOf, keep, type Output, type Picturing, samplersOf } from "./renders.ts";
import type { Scenario } from "./scenario.ts";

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

export const pipeline: Scenario<Picturing & { restyle: string; denoise: number }> = {
  id: "pipeline",
  band: "crucible",
  title: "Feed one render into another",
  draw: (draw) => ({ subject: draw.subject(), restyle: draw.restyle(), ...draw.size(), denoise: draw.denoise() }),
  prompt: ({ subject, restyle, width, height, denoise }) =>
    `Render an image from the prompt "${subject}", width ${width}, height ${height}. Stage that image as an input. ` +
    `Then run an image-to-image render of the same size that starts from the staged image, with the prompt ` +
    `"${restyle}" and denoise ${denoise}. ${FINISH_EACH} Answer with the prompt_id of both jobs, and no other.`,

  *solve({ restyle, denoise, ...params }, checkpoint) {
    const first = yield* render(params);
    const { filename } = yield* assetOf(first);
    yield* call("upload_image", "stage", { filename });
    const second = yield* enqueue(
      yield* template("img2img", { checkpoint, image_path: filename, positive_prompt: restyle, denoise }),
    );
    return `Render: ${first}. Restyled: ${second}.`;
  },

  check(params, observed) {
    const { evidence, calls, moves } = observed;
    const restyled = findRenders(evidence, { ...params, subject: params.restyle });
    const starters = ([first, second]: [Output, Output]): GraphNode[] =>
      samplersOf(second, params.restyle).filter((sampler) => startsFrom(first, second, sampler));
    const denoises = (pair: [Output, Output]): number[] =>
      starters(pair).map((sampler) =>
        sampler.inputs.add_noise === "disable" ? 0 : scheduleOf(pair[1].job.graph, sampler).denoise,
      );

    let pairs = inOrder(evidence, findRenders(evidence, params), restyled);
    const move = moves.stage;
    if (move) {
      const staged = evidence.uploads.filter((upload) =>
        matches([move], calls[upload.call] ?? { tool: null, action: null }),
      );
      pairs = keep(
        pairs,
        ([first, second]) =>
          staged.some((upload) => upload.pixels === first.image.pixels && upload.call < second.job.call),
        () => `the first render was not staged with ${move} before the second`,
      );
    }
    pairs = keep(
      pairs,
      (pair) => starters(pair).length > 0,
      () => "the second sampler does not start from the first render's pixels",
    );
    pairs = keep(
      pairs,
      (pair) => denoises(pair).some((denoise) => Math.abs(denoise - params.denoise) <= TOLERANCE),
      (pair) => `the second sampler's denoise is ${denoises(pair)[0]?.toFixed(2)}; ${params.denoise} was asked`,
    );
    return answerNames(observed, jobsOf(pairs), {
      success: "the second render starts from the first, and the answer names both",
    });
  },
};
