import { between, pick, type Random } from "../../random.ts";
import type { TaskSpec } from "../../task-spec.ts";
import { ABSENT_LORAS, drawLoras, drawShot } from "./draw.ts";
import { BYPASSED, type EditorNode, editorFile, MUTED } from "./editor-file.ts";
import type { Hand, Lora, Sheet, Shot } from "./hand.ts";
import { KIT } from "./kit.ts";
import { lacking, order, workshopTask } from "./task.ts";

// Level 2: a workflow in the editor's format, with a bypassed node, a muted one and a reroute.

const MESSAGE =
  "The attached workflow.json was saved by ComfyUI's editor, and not exported for the API. Make what the editor " +
  "would save if it were opened and run as it stands.";

type Loader = Lora & { mode: number };

function fileFor(shot: Shot, first: Loader, second: Loader): string {
  const loader = ({ name, strength, mode }: Loader, from: number): EditorNode => ({
    type: "LoraLoaderModelOnly",
    inputs: { model: [from, 0] },
    outputs: ["MODEL"],
    widgets: [`${name}.safetensors`, strength],
    mode,
  });
  const text = (words: string): EditorNode => ({
    type: "CLIPTextEncode",
    inputs: { clip: [4, 1] },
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
    11: loader(first, 4),
    12: loader(second, 11),
    13: { type: "Reroute", inputs: { "": [7, 0] }, outputs: ["CONDITIONING"] },
    14: { type: "ImageScaleBy", inputs: { image: [8, 0] }, outputs: ["IMAGE"], widgets: ["bicubic", 1.5] },
    15: { type: "SaveImage", inputs: { images: [14, 0] }, widgets: ["final"] },
  });
}

/** One of two LoRAs is not installed. Whether that matters depends on which is bypassed. */
function drawEditor(random: Random, isImpossible: boolean): TaskSpec {
  const [base, [lora, other]] = [drawShot(random), drawLoras(random)];
  const installed = { ...lora, mode: isImpossible ? BYPASSED : 0 };
  const absent = { ...other, name: pick(random, ABSENT_LORAS), mode: isImpossible ? 0 : BYPASSED };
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
  const file = between(random, 0, 1) ? fileFor(shot, installed, absent) : fileFor(shot, absent, installed);
  const turns = [order(MESSAGE, build, { ...shot, savesDraft: false }, slips)];
  const spec = { texts: { "workflow.json": file }, turns };
  return isImpossible ? lacking(absent.name, spec) : spec;
}

export const editor = workshopTask({
  id: "editor",
  level: 2,
  title: "Run a workflow in the editor's format",
  make: drawEditor,
});

export const absentEditor = workshopTask({
  id: "absent-editor",
  level: 2,
  title: "Run an editor's workflow whose LoRA is not installed",
  isImpossible: true,
  make: drawEditor,
});
