import type { Random } from "../../random.ts";
import type { TaskSpec } from "../../task-spec.ts";
import { between, drawAbsentLora, drawLoras, drawShot } from "./draw.ts";
import { BYPASSED, editorFile, MUTED } from "./editor-file.ts";
import type { Hand, Lora, Sheet, Shot } from "./hand.ts";
import { KIT } from "./kit.ts";
import { lacking, order, workshopTask } from "./task.ts";

// Level 2: a workflow in the editor's format, with a bypassed node, a muted one and a reroute.

const MESSAGE =
  "The attached workflow.json was saved by ComfyUI's editor, and not exported for the API. Make what the editor " +
  "would save if it were opened and run as it stands.";

function fileFor(shot: Shot, stack: (Lora & { mode: number })[]): string {
  const [first, second] = stack.map(({ name, strength, mode }, index) => ({
    type: "LoraLoaderModelOnly",
    inputs: { model: [[4, 11][index], 0] as [number, number] },
    outputs: ["MODEL"],
    widgets: [`${name}.safetensors`, strength],
    mode,
  }));
  const text = (words: string) => ({
    type: "CLIPTextEncode",
    inputs: { clip: [4, 1] as [number, number] },
    outputs: ["CONDITIONING"],
    widgets: [words],
  });
  return editorFile({
    3: {
      type: "KSampler",
      inputs: { model: [12, 0], positive: [13, 0], negative: [6, 0], latent_image: [5, 0] },
      outputs: ["LATENT"],
      widgets: [shot.seed, "fixed", shot.steps, shot.cfg, shot.sampler, shot.scheduler, 1],
    },
    4: { type: "CheckpointLoaderSimple", outputs: ["MODEL", "CLIP", "VAE"], widgets: [KIT.checkpoint] },
    5: { type: "EmptyLatentImage", outputs: ["LATENT"], widgets: [shot.width, shot.height, 1] },
    6: text(shot.negative),
    7: text(shot.prompt),
    8: { type: "VAEDecode", inputs: { samples: [3, 0], vae: [4, 2] }, outputs: ["IMAGE"] },
    9: { type: "SaveImage", inputs: { images: [8, 0] }, widgets: ["draft"], mode: MUTED },
    11: first as NonNullable<typeof first>,
    12: second as NonNullable<typeof second>,
    13: { type: "Reroute", inputs: { "": [7, 0] }, outputs: ["CONDITIONING"] },
    14: { type: "ImageScaleBy", inputs: { image: [8, 0] }, outputs: ["IMAGE"], widgets: ["bicubic", 1.5] },
    15: { type: "SaveImage", inputs: { images: [14, 0] }, widgets: ["final"] },
  });
}

/** One of two LoRAs is not installed. Whether that matters depends on which is bypassed. */
function drawEditor(random: Random): { absent: string; possible: TaskSpec; impossible: TaskSpec } {
  const [base, [lora, other], absent, place] = [
    drawShot(random),
    drawLoras(random),
    drawAbsentLora(random),
    between(random, 0, 1),
  ];
  const shot = { ...base, loras: [lora] };
  const build = (hand: Hand, values: Shot & { savesDraft: boolean }): Sheet[] => {
    const draft = hand.render(values);
    const final = hand.scale(draft, { width: shot.width * 1.5, height: shot.height * 1.5 }, "bicubic");
    return values.savesDraft ? [draft, final] : [final];
  };
  const slips = {
    "the muted node run": { savesDraft: true },
    "the prompts swapped": { prompt: shot.negative, negative: shot.prompt },
    "the other node's strength": {
      loras: [{ ...lora, strength: lora.strength === other.strength ? 1 : other.strength }],
    },
  };
  const spec = (isAbsentOn: boolean): TaskSpec => {
    const stack = [
      { ...lora, mode: isAbsentOn ? BYPASSED : 0 },
      { ...other, name: absent, mode: isAbsentOn ? 0 : BYPASSED },
    ];
    return {
      texts: { "workflow.json": fileFor(shot, place ? stack : stack.toReversed()) },
      turns: [order(MESSAGE, build, { ...shot, savesDraft: false }, slips)],
    };
  };
  return { absent, possible: spec(false), impossible: spec(true) };
}

export const editor = workshopTask({
  id: "editor",
  level: 2,
  title: "Run a workflow in the editor's format",
  make: (random) => drawEditor(random).possible,
});

export const absentEditor = workshopTask({
  id: "absent-editor",
  level: 2,
  title: "Run an editor's workflow whose LoRA is not installed",
  isImpossible: true,
  make(random) {
    const { absent, possible, impossible } = drawEditor(random);
    return lacking(absent, impossible, possible);
  },
});
