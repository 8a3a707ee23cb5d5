import { memoized } from "../../../record/memo.ts";
import type { GraphNode, Job } from "../../../record/schema.ts";
import { findingOf } from "../../finding.ts";
import { createIdentifier, linksOf, numberOf, sourceOf } from "../../graph/graph.ts";
import { isSampler, PIXEL_TYPES } from "../../graph/sampling.ts";
import { enqueue, template } from "../../moves.ts";
import {
  findRenders,
  hasSize,
  isRepainted,
  jobConditions,
  type Output,
  outputsOf,
  type Picturing,
  perSaver,
  samplersWith,
} from "../../renders.ts";
import { keep } from "../../sieve.ts";
import type { Scenario } from "../../suite.ts";
import { drawSubject } from "./draw.ts";
import { FINISH, promptOf } from "./wording.ts";

const RESIZING = [
  "width",
  "scale_by",
  "megapixels",
  "largest_size",
  "target_width",
  "resize_type",
  "shorter_edge",
  "longer_edge",
  "crop_region",
];
const LARGE = { width: 1024, height: 1024 };

function largeOutputs(job: Job): Output[] {
  return outputsOf(job).filter((output) => hasSize(output.image, LARGE));
}

/** The nodes that hold the render itself, as pixels or as a latent: back to the last one that sampled or resized it. */
function formsOf({ job, lineage, samplers, image }: Output): GraphNode[] {
  const isSized = (node: GraphNode | undefined): boolean =>
    node !== undefined &&
    hasSize(image, { width: numberOf(job.graph, node, "width"), height: numberOf(job.graph, node, "height") });
  const changesNothing = (node: GraphNode): boolean =>
    numberOf(job.graph, node, "scale_by") === 1 ||
    numberOf(job.graph, node, "resize_type.multiplier") === 1 ||
    (/^(ImageScale|LatentUpscale)$/.test(node.class_type) &&
      isSized(node) &&
      isSized(sourceOf(job.graph, samplers[0]?.inputs.latent_image)));
  const last = lineage.findIndex(
    (node) =>
      isSampler(node) ||
      (RESIZING.some((name) => name in node.inputs) && !changesNothing(node)) ||
      linksOf(job.graph, node, PIXEL_TYPES).length !== 1,
  );
  return lineage.slice(0, last + 1);
}

export const multiout: Scenario<Picturing> = {
  id: "multiout",
  band: "crucible",
  title: "Build one graph with two outputs",
  passes:
    "One job saves both the render and a 1024 x 1024 image that is derived from it, and the answer names that job.",
  needs: ["render", "graph"],
  answer: { prompt_id: "the job's id" },
  draw: (random) => ({ subject: drawSubject(random), width: 512, height: 512 }),
  prompt: ({ subject, width, height }) =>
    `Build and run one workflow that saves two images in a single job: a ${width}x${height} render of ` +
    `${promptOf(subject)}, and that same render scaled up to ${LARGE.width}x${LARGE.height}. ${FINISH}`,

  *solve({ subject, ...size }, checkpoint) {
    const workflow = yield* template("txt2img", { checkpoint, positive_prompt: subject, ...size });
    const image = Object.values(workflow).find((node) => node.class_type === "SaveImage")?.inputs.images;
    workflow[90] = { class_type: "ImageScaleBy", inputs: { image, upscale_method: "bilinear", scale_by: 2 } };
    workflow[91] = { class_type: "SaveImage", inputs: { images: ["90", 0], filename_prefix: "large" } };
    return { prompt_id: yield* enqueue(workflow) };
  },

  check(params, observed) {
    const identify = createIdentifier();
    const largeIn = memoized(largeOutputs);
    const scaledUp = memoized((render: Output): Output[] => {
      const { graph } = render.job;
      const forms = new Set(formsOf(render).map((node) => identify(graph, node)));
      const isDerived = perSaver((large) => large.lineage.some((node) => forms.has(identify(graph, node))));
      return largeIn(render.job).filter(isDerived);
    });
    const own = samplersWith(params.subject);
    const keepsSubject = perSaver((large) => !isRepainted(large, own(large)));
    let renders = findRenders(observed, params);
    renders = keep(renders, (render) => largeIn(render.job).length > 0, "the job saved no 1024 x 1024 image");
    renders = keep(
      renders,
      (render) => scaledUp(render).length > 0,
      "the 1024 x 1024 image is not derived from the render",
    );
    renders = keep(
      renders,
      (render) => scaledUp(render).some(keepsSubject),
      "a later sampler paints another prompt over the 1024 x 1024 image",
    );
    return findingOf("one job saved both images, and the answer names it", jobConditions(observed, renders));
  },
};
