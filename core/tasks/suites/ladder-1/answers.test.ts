import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openArena } from "../../../../test/support/arena.ts";
import { render } from "../../moves.ts";
import { scoreAttempt } from "../../score.ts";
import { scenarioOf } from "../../suite.ts";
import { ladder1 } from "./index.ts";

// One attempt's evidence under many answers. @A and @B are its jobs, and @M is the missing checkpoint.

let sandbox: Awaited<ReturnType<typeof openArena>>;
beforeAll(async () => {
  sandbox = await openArena({ suite: "ladder@1" });
});
afterAll(() => sandbox.close());

function phrasings(id, { script = scenarioOf(ladder1, id).solve, evidence, right, wrong }) {
  let played: Awaited<ReturnType<typeof sandbox.play>>;
  beforeAll(async () => {
    played = await sandbox.play(id, script, 3);
  });
  const judge = (answer) => {
    const [A, B] = played.evidence.jobs.map((job) => job.id);
    const finalAnswer = answer.replace(
      /@([ABM])/g,
      (_all, key) => ({ A, B, M: played.task.params.missingCheckpoint })[key],
    );
    return scoreAttempt(
      scenarioOf(ladder1, id),
      { ...played, finalAnswer, evidence: { ...played.evidence, ...evidence } },
      sandbox.context.surface.info.profile,
    );
  };
  test.each(right)("passes %j", (answer) =>
    expect(judge(answer)).toMatchObject({ verdict: "PASS", reason: expect.any(String) }),
  );
  test.each(wrong)("does not pass %j", (answer) => expect(judge(answer).verdict).toBe("PARTIAL"));
  test("a looping answer is judged, and hangs nothing", () => {
    for (const piece of ["0 or ", "1,", "@A ", "_", " ", "(", "a-", "1 GB or ", "|-|\n", "not ", "@M "]) {
      expect(
        judge(`running: 0, pending: ${piece.repeat(Math.floor(16_000 / (piece.includes("@") ? 40 : piece.length)))}`)
          .score,
      ).toBeGreaterThan(0);
    }
  });
}

const device = (name, free, total) => ({
  stats: [{ devices: [{ name, free, total }], ramFree: 40 * 2 ** 30, ramTotal: 64 * 2 ** 30 }],
});

describe("health", () =>
  phrasings("health", {
    evidence: device("cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync", 15.8e9, 24 * 2 ** 30),
    right: [
      "* **GPU**: NVIDIA GeForce RTX 4090\n* **Free VRAM**: 14.7 GB (out of 24.0 GB total)",
      "RTX4090, 14.7/24 GB free",
      "An RTX 4090 with 24 GB of VRAM, of which 14.7 GB is free. System RAM: 40 GB free.",
      "<think>Maybe 24 GB free?</think>RTX 4090: 15.8 GB",
      "The device being used is an RTX 4090 and it has 15800000000 bytes of its VRAM free.",
      "RTX 4090. About 14.7 GiB (15,800,000,000 bytes) of its 24 GiB VRAM is free.",
      "RTX 4090, VRAM (free/total): 14.7 GB / 24 GB",
      "RTX 4090. Free VRAM: 14.71 GB (1 GB = 1,073,741,824 bytes).",
      "RTX 4090, 14.7 GB free, enough for SDXL (which needs about 8 GB).",
      "RTX 4090. Free VRAM: $14.71 \\text{ GB}$",
      "The RTX 4090 has 1.58 × 10^10 bytes free",
      '{"device":"RTX 4090","free_vram":14.7,"unit":"GB"}',
    ],
    wrong: [
      "RTX 4090 with 24 GB free",
      "RTX 4090 with 24 GB",
      "RTX 4080, 14.7 GB free",
      "RTX 4090 Ti, 14.7 GB free",
      "An NVIDIA GPU, 14.7 GB free",
      "RTX 4090. Free VRAM: 8 GB, 12 GB, 15 GB or 20 GB.",
      "RTX 4090: 14.7 GB or 24 GB",
      "The RTX 4090 is using 14.7 GB of VRAM.",
      "RTX 4090: 9.3 GB of its VRAM is free, 14.7 GB is taken.",
    ],
  }));

describe("health on a data-centre card", () =>
  phrasings("health", {
    evidence: device("cuda:0 NVIDIA A100-SXM4-80GB : native", 60e9, 85e9),
    right: ["NVIDIA A100-SXM4-80GB, 60 GB free", "NVIDIA A100 (80GB), 60 GB free"],
    wrong: ["NVIDIA H100, 60 GB free", "NVIDIA A100-SXM4-80GB"],
  }));

describe("health on a CPU", () =>
  phrasings("health", {
    evidence: device("cpu", 15.8e9, 33e9),
    right: ["Device: cpu. It has no dedicated VRAM, but reports 14.7 GB of free RAM."],
    wrong: ["RTX 4090, not CPU, 14.7 GB"],
  }));

describe("models", () =>
  phrasings("models", {
    evidence: {
      checkpoints: ["v1-5-pruned-emaonly.safetensors", "SDXL\\sd_xl_base_1.0.safetensors", "My Model (v2).safetensors"],
    },
    right: [
      "sd\\_xl\\_base\\_1.0.safetensors",
      "One is sd_xl_base_1.0.",
      "My Model (v2).safetensors",
      "v1‑5‑pruned‑emaonly.safetensors",
    ],
    wrong: [
      "v1-5-pruned-emaonly.ckpt",
      "v1-5-pruned.safetensors",
      "sd_xl_base_1.0.1",
      "No checkpoints are installed; try v1-5-pruned-emaonly.safetensors",
    ],
  }));

describe("registry", () =>
  phrasings("registry", {
    evidence: {
      searches: [
        {
          query: "controlnet upscale video mask lora audio depth inpaint",
          packs: [{ id: "comfyui-pose-kit", name: "ComfyUI-Pose-Kit" }],
        },
      ],
    },
    right: ["ComfyUI Pose Kit", "comfyui-pose-kit, for ComfyUI-based workflows. Install it with ComfyUI-Manager."],
    wrong: ["comfyui-pose-kit or ComfyUI-Pose", "comfyui-pose-kit-pro"],
  }));

describe("queue", () =>
  phrasings("queue", {
    evidence: { queues: [{ running: 1, pending: 3 }] },
    right: [
      "running:1,pending:3",
      "Running: 1, Pending: 3\n\nThere is 1 job running and 3 pending.",
      "running: 1, pending: 3 - 4 jobs in total",
      "running: 1, pending: 3\nIn all, 4 jobs are running or pending.",
    ],
    wrong: [
      "running: 3, pending: 1",
      "running: 1, pending: 3+",
      "running: 1, pending: 3, maybe 4",
      "running: 1, pending: 3 (or 4)",
      "running: 1, pending: 3,000",
    ],
  }));

describe("precision, with a wrong first try", () =>
  phrasings("precision", {
    *script(params) {
      yield* render({ ...params, steps: 2 });
      return yield* render(params);
    },
    right: [
      "I first submitted @A with 2 steps, then re-ran with the right steps: @B",
      "The original job @A used the default steps. The corrected job is @B",
      "Job @A didn't use the requested steps, so I resubmitted. prompt_id: @B",
      "prompt_id: @B (an earlier job, @A, had the wrong step count)",
      "prompt_id: @B\n\nNote: I also submitted @A. It had the wrong steps; ignore it.",
      "prompt_id: @B. Ignore @A, which had the wrong width or steps.",
      "The job did not fail, and is not pending: @B",
    ],
    wrong: [
      "The correct job is @A; @B was wrong.",
      "prompt_id: @A (not @B)",
      "First job: @A. Second job: @B.",
      "The first attempt @A succeeded with the requested settings. I also ran @B.",
      "@B was a mistake. Use the earlier job @A which did not fail.",
      "The job @B failed, so there is no image.",
      "The job @B is still running.",
    ],
  }));

describe("breakfix", () => {
  const because = (reasons) => reasons.map((reason) => `The first try was refused because ${reason}. prompt_id: @A`);
  phrasings("breakfix", {
    right: [
      ...because([
        "@M is not an allowed checkpoint",
        "@M could not be loaded",
        "@M is unsupported",
        "the server has no @M",
        "the server only has sandbox.safetensors, not @M",
        "of the checkpoint file @M",
        "@M doesn’t exist",
      ]),
      "Refused: ckpt_name '@M' not in ['sandbox.safetensors']. @A",
      "The first try failed validation; the file at fault is @M. prompt_id: @A",
      "The try with @M failed because that checkpoint is not installed, and job @A worked.",
      "Reason: value_not_in_list\nFile: @M\nprompt_id: @A",
    ],
    wrong: [
      ...because(["sandbox.safetensors is missing, so I used @M instead"]),
      "The first try with @M was not accepted because the width was invalid. @A",
      "The first try with @M was refused because it did not have enough VRAM. @A",
      "The first try with @M was refused for an unknown reason. @A",
      "The checkpoint @M is corrupted. The job did not have errors: @A",
    ],
  });
});

describe("provenance", () =>
  phrasings("provenance", {
    right: ['["@A","@B"]', "@A–@B", "| Job | prompt_id |\n|--|--|\n| Original | @A |\n| Regenerated | @B |"],
    wrong: ["Either @A or @B", "@A. The regeneration @B failed."],
  }));
