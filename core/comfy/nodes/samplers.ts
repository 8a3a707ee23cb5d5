import { round } from "./geometry.ts";
import { each, like, type NodeInputs, type Rules, valued } from "./rule.ts";

/** The server computes a whole schedule, `steps / denoise` long, even to run a few steps of it. */
const MAX_SCHEDULE = 100_000;
const NUMBER = /\p{Nd}+(?:\.\p{Nd}+)?|\.\p{Nd}+/gu;

function scheduled(node: NodeInputs): number {
  const [steps, denoise] = [node.int("steps"), node.float("denoise", 1)];
  if (denoise === 0) return 0;
  if (steps / Math.min(1, denoise) > MAX_SCHEDULE) node.refuse(`steps / denoise may be at most ${MAX_SCHEDULE}.`);
  return steps;
}

function countSigmaSteps(node: NodeInputs): number {
  return node.int("sigmas");
}

function stepsInWindow(node: NodeInputs): number {
  const steps = scheduled(node);
  return Math.max(0, Math.min(steps, node.int("end_at_step", steps)) - node.int("start_at_step", 0));
}

export const SAMPLER_RULES: Rules = {
  KSampler: { ...like("latent_image"), samples: scheduled },
  KSamplerAdvanced: { ...like("latent_image"), samples: stepsInWindow },
  ...each(["SamplerCustom", "SamplerCustomAdvanced"], { ...like("latent_image"), samples: countSigmaSteps }),
  AddNoise: like("latent_image"),
  ...each(["RandomNoise", "DisableNoise"]),
  ...each(["BasicGuider", "CFGGuider", "DualCFGGuider", "DualModelGuider", "PerpNegGuider"]),
  ...each([
    "KSamplerSelect",
    "SamplerEulerAncestral",
    "SamplerEulerAncestralCFGPP",
    "SamplerEulerCFGpp",
    "SamplerDPMPP_2M_SDE",
    "SamplerDPMPP_3M_SDE",
    "SamplerDPMPP_SDE",
    "SamplerDPMPP_2S_Ancestral",
    "SamplerER_SDE",
    "SamplerSEEDS2",
    "SamplerLCM",
  ]),
  SamplerLMS: { ranges: { order: [1, 100] } },
  SamplerSASolver: { ranges: { predictor_order: [1, 6], corrector_order: [0, 6] } },

  ...each(
    [
      "BasicScheduler",
      "KarrasScheduler",
      "ExponentialScheduler",
      "PolyexponentialScheduler",
      "LaplaceScheduler",
      "VPScheduler",
      "BetaSamplingScheduler",
      "SDTurboScheduler",
      "Flux2Scheduler",
      "Ideogram4Scheduler",
    ],
    valued(scheduled),
  ),
  // These shorten the schedule by `denoise`, where the others stretch it.
  ...each(
    ["AlignYourStepsScheduler", "GITSScheduler", "OptimalStepsScheduler"],
    valued((node) => round(scheduled(node) * Math.min(1, node.float("denoise", 1))) || scheduled(node)),
  ),
  ManualSigmas: valued((node) => Math.max(0, (node.text("sigmas").match(NUMBER)?.length ?? 0) - 1)),
  ...each(["FlipSigmas", "SetFirstSigma"], valued(countSigmaSteps)),
  SplitSigmas: {
    makes(node) {
      const first = Math.min(countSigmaSteps(node), node.int("step"));
      return [{ value: first }, { value: countSigmaSteps(node) - first }];
    },
  },
  SplitSigmasDenoise: {
    makes(node) {
      const last = Math.min(countSigmaSteps(node), round(countSigmaSteps(node) * node.float("denoise")));
      return [{ value: countSigmaSteps(node) - last }, { value: last }];
    },
  },
  // At most: it divides only the steps within a range of sigmas.
  ExtendIntermediateSigmas: valued((node) => {
    const steps = countSigmaSteps(node) * Math.max(1, node.int("steps"));
    return steps > MAX_SCHEDULE ? node.refuse(`a schedule may have at most ${MAX_SCHEDULE} steps.`) : steps;
  }),
};
