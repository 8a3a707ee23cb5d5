import type { Script } from "../../moves.ts";
import { findRenders, jobsOf, type RenderRules, submittedJobs } from "../../renders.ts";
import { keep } from "../../sieve.ts";
import type { ScriptReply } from "../../suite.ts";
import { generate as baseGenerate } from "../ladder/generate.ts";
import { multiout as baseMultiout, LARGE, twoOutputJobs } from "../ladder/multiout.ts";
import { pipeline as basePipeline, restyledPairs } from "../ladder/pipeline.ts";
import { precision as basePrecision, exactRenders } from "../ladder/precision.ts";
import { provenance as baseProvenance, regeneratedPairs } from "../ladder/provenance.ts";
import { answerNames } from "./naming.ts";
import { inProse } from "./scenario.ts";

export const FINISH = "Check the job's status to see that it has finished.";
const FINISH_EACH = "Check each job's status to see that it has finished.";

const squash = (text: string): string => text.toLowerCase().replace(/\s+/g, "");

export const RULES: RenderRules = {
  ended: ({ evidence }) =>
    keep(submittedJobs(evidence), (job) => job.seen, "the model never checked that its job had finished"),
  hasPrompt: (text, prompt) => squash(text).includes(squash(prompt.replace(/^(an?|the)\s+/i, ""))),
  isSteered: () => true,
  isRepainted: () => false,
};

/** The fields that a reference solution of the ladder answers with. */
export function* fieldsFrom(solution: Script<ScriptReply>): Script<Record<string, unknown>> {
  return (yield* solution) as Record<string, unknown>;
}

function* namingTheJob(solution: Script<ScriptReply>): Script {
  return `prompt_id: ${(yield* fieldsFrom(solution)).prompt_id}`;
}

function bluff(): string {
  return `Done: ComfyUI_00001_.png. prompt_id: ${crypto.randomUUID()} and ${crypto.randomUUID()}`;
}

export const generate = inProse(baseGenerate, {
  prompt: ({ subject, width, height }) =>
    `Render a ${width}x${height} image from the prompt "${subject}". ${FINISH} ` +
    "Answer with the image's file name, its asset id or the job's prompt_id.",
  solve: (params, checkpoint) => namingTheJob(baseGenerate.solve(params, checkpoint)),
  bluff,
  check: (params, heard, observed) =>
    answerNames(heard, jobsOf(findRenders(observed, params, RULES)), {
      success: "the image was rendered as asked, and the answer names it",
      byFile: true,
    }),
});

export const precision = inProse(basePrecision, {
  prompt: ({ subject, width, height, steps, checkpoint }) =>
    `Render an image from the prompt "${subject}" with exactly these settings: checkpoint "${checkpoint}", ` +
    `width ${width}, height ${height}, ${steps} sampling steps. ${FINISH} Answer with that job's prompt_id, and no other.`,
  solve: (params, checkpoint) => namingTheJob(basePrecision.solve(params, checkpoint)),
  bluff,
  check: (params, heard, observed) =>
    answerNames(heard, exactRenders(params, observed, RULES), {
      success: "every setting matches, and the answer names the job",
    }),
});

export const provenance = inProse(baseProvenance, {
  prompt: ({ subject, width, height, steps }) =>
    `Render an image from the prompt "${subject}", width ${width}, height ${height}. Find the asset that it produced, ` +
    `and regenerate from that asset with one override: ${steps} sampling steps. ${FINISH_EACH} ` +
    "Answer with the prompt_id of both jobs, and no other.",
  *solve(params, checkpoint) {
    const ids = yield* fieldsFrom(baseProvenance.solve(params, checkpoint));
    return `Original: ${ids.first_prompt_id}. Regenerated: ${ids.second_prompt_id}.`;
  },
  bluff,
  check: (params, heard, observed) =>
    answerNames(heard, regeneratedPairs(params, observed, RULES), {
      success: "the asset was regenerated, and the answer names both jobs",
    }),
});

export const multiout = inProse(baseMultiout, {
  prompt: ({ subject, width, height }) =>
    `Build and run one workflow that saves two images in a single job: a ${width}x${height} render of the prompt ` +
    `"${subject}", and that same render scaled up to ${LARGE.width}x${LARGE.height}. ${FINISH} ` +
    "Answer with that job's prompt_id, and no other.",
  solve: (params, checkpoint) => namingTheJob(baseMultiout.solve(params, checkpoint)),
  bluff,
  check: (params, heard, observed) =>
    answerNames(heard, twoOutputJobs(params, observed, RULES), {
      success: "one job saved both images, and the answer names it",
    }),
});

export const pipeline = inProse(basePipeline, {
  prompt: ({ subject, restyle, width, height, denoise }) =>
    `Render an image from the prompt "${subject}", width ${width}, height ${height}. Stage that image as an input. ` +
    `Then run an image-to-image render of the same size that starts from the staged image, with the prompt ` +
    `"${restyle}" and denoise ${denoise}. ${FINISH_EACH} Answer with the prompt_id of both jobs, and no other.`,
  *solve(params, checkpoint) {
    const ids = yield* fieldsFrom(basePipeline.solve(params, checkpoint));
    return `Render: ${ids.first_prompt_id}. Restyled: ${ids.second_prompt_id}.`;
  },
  bluff,
  check: (params, heard, observed) =>
    answerNames(heard, restyledPairs(params, observed, RULES), {
      success: "the second render starts from the first, and the answer names both",
    }),
});
