import { createIdentifier } from "../graph/graph.ts";
import { matches } from "../record/profile.ts";
import { assetOf, FINISH_EACH, render, submit } from "./moves.ts";
import { answerNames } from "./naming.ts";
import { findRenders, inOrder, jobsOf, keep, type Output, type Picturing, withSteps } from "./renders.ts";
import type { Scenario } from "./scenario.ts";

function sameBut(ignored: string[]): (pair: [Output, Output]) => boolean {
  const identify = createIdentifier(["filename_prefix", ...ignored]);
  return ([first, second]) => identify(first.job.graph, first.saver) === identify(second.job.graph, second.saver);
}

export const provenance: Scenario<Picturing & { steps: number }> = {
  id: "provenance",
  band: "gauntlet",
  title: "Regenerate from an asset",
  draw: (draw) => ({ subject: draw.subject(), ...draw.size(), steps: draw.steps() }),
  prompt: ({ subject, width, height, steps }) =>
    `Render an image from the prompt "${subject}", width ${width}, height ${height}. Find the asset that it produced, ` +
    `and regenerate from that asset with one override: ${steps} sampling steps. ${FINISH_EACH} ` +
    "Answer with the prompt_id of both jobs, and no other.",

  *solve({ steps, ...params }) {
    const first = yield* render(params);
    const { asset_id } = yield* assetOf(first);
    const second = yield* submit("generate_image", "regenerate", { asset_id, overrides: { steps } });
    return `Original: ${first}. Regenerated: ${second}.`;
  },

  check(params, observed) {
    const { evidence, calls, moves } = observed;
    const renders = findRenders(evidence, params);
    let pairs = inOrder(evidence, renders, renders);
    const move = moves.regenerate;
    if (move) {
      const callOf = (output: Output) => calls[output.job.call] ?? { tool: null, action: null, assetId: null };
      pairs = keep(
        pairs,
        ([, second]) => matches([move], callOf(second)),
        () => `the second render was not made with ${move}`,
      );
      pairs = keep(
        pairs,
        ([first, second]) =>
          evidence.assets.every(({ id, job }) => id !== callOf(second).assetId || job === first.job.id),
        () => "the second render was regenerated from another job's asset",
      );
    }
    pairs = withSteps(pairs, params.steps, ([, second]) => second);
    pairs = keep(
      pairs,
      sameBut(["seed", "noise_seed", "steps"]),
      () => "the second graph changes more than seed and steps",
    );
    const identical = sameBut([]);
    pairs = keep(
      pairs,
      (pair) => !identical(pair),
      () => "the second job only repeats the first",
    );
    return answerNames(observed, jobsOf(pairs), {
      success: "the asset was regenerated, and the answer names both jobs",
    });
  },
};
