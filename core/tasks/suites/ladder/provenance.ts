import { memoized } from "../../../record/memo.ts";
import { matches } from "../../../record/profile.ts";
import { findingOf } from "../../finding.ts";
import { createIdentifier } from "../../graph/graph.ts";
import { assetOf, render, submit } from "../../moves.ts";
import { pick } from "../../random.ts";
import { findRenders, inOrder, jobConditions, type Pair, type Picturing, withSteps } from "../../renders.ts";
import { keep, type Sieve } from "../../sieve.ts";
import type { Observed, Scenario } from "../../suite.ts";
import { drawSize, drawSubject, STEPS } from "./draw.ts";
import { BOTH_IDS, FINISH_BOTH, promptOf } from "./wording.ts";

type Regenerating = Picturing & { steps: number };

function sameBut(ignored: string[]): (pair: Pair) => boolean {
  const identify = createIdentifier(["filename_prefix", ...ignored]);
  return ([first, second]) => identify(first.job.graph, first.saver) === identify(second.job.graph, second.saver);
}

function regeneratedPairs(params: Regenerating, observed: Observed): Sieve<Pair> {
  const { evidence, calls, moves } = observed;
  const renders = findRenders(observed, params);
  let pairs = inOrder(evidence, renders, renders);
  const move = moves.regenerate;
  if (move) {
    const usedMove = ([, second]: Pair): boolean => matches([move], calls[second.job.call]);
    const makersOf = memoized((call: number) => {
      const assets = evidence.assets.filter(({ id }) => id === calls[call]?.assetId);
      return [...new Set(assets.map(({ job }) => job))];
    });
    const usedFirstAsset = ([first, second]: Pair): boolean =>
      makersOf(second.job.call).every((id) => id === first.job.id);
    pairs = keep(pairs, usedMove, `the second render was not made with ${move}`);
    pairs = keep(pairs, usedFirstAsset, "the second render was regenerated from another job's asset");
  }
  pairs = withSteps(pairs, params.steps, ([, second]) => second);
  pairs = keep(pairs, sameBut(["seed", "noise_seed", "steps"]), "the second graph changes more than seed and steps");
  const isRepeat = sameBut([]);
  return keep(pairs, (pair) => !isRepeat(pair), "the second job only repeats the first");
}

export const provenance: Scenario<Regenerating> = {
  id: "provenance",
  band: "gauntlet",
  title: "Regenerate from an asset",
  passes:
    "One job renders the prompt. A second is the same graph but for its seed and the asked steps, made with the tools' regenerate action if they have one. The answer names both.",
  needs: ["render"],
  answer: BOTH_IDS,
  draw: (random) => ({ subject: drawSubject(random), ...drawSize(random), steps: pick(random, STEPS) }),
  prompt: ({ subject, width, height, steps }) =>
    `Render an image from ${promptOf(subject)}, at width ${width} and height ${height}. Then, as a second job, ` +
    `render it again with one change: ${steps} sampling steps. The seed may change too. If you have a tool that ` +
    `regenerates an asset, you must make the second job with it, from the first job's asset. ${FINISH_BOTH}`,

  *solve({ steps, ...params }) {
    const first = yield* render(params);
    const { asset_id } = yield* assetOf(first);
    const second = yield* submit("generate_image", "regenerate", { asset_id, overrides: { steps } });
    return { first_prompt_id: first, second_prompt_id: second };
  },

  check(params, observed) {
    const conditions = jobConditions(observed, regeneratedPairs(params, observed), Object.keys(BOTH_IDS));
    return findingOf("the asset was regenerated, and the answer names both jobs", conditions);
  },
};
