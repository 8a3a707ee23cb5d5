import { COLOUR_STEP, FLIPS } from "../../changes/rules.ts";
import { SWITCH } from "../../graph/graph.ts";
import type { Workflow } from "../../moves.ts";
import { drawColour, pick, type Random, shuffled } from "../../random.ts";
import { KIT } from "../workshop/kit.ts";
import { assemble, node, type Wire } from "../workshop/wires.ts";
import { type Content, drawOffset, type Effect, RENDER_SIDE, type Render, type Sheet, type Tile } from "./sheet.ts";

/** The word in its node's title, its class and its inputs. */
const EFFECT_NODES: Record<Effect, [string, string, object]> = {
  mirror: ["Flip", "ImageFlip", { flip_method: FLIPS.mirror }],
  upend: ["Flip", "ImageFlip", { flip_method: FLIPS.upend }],
  right: ["Turn", "ImageRotate", { rotation: "90 degrees" }],
  half: ["Turn", "ImageRotate", { rotation: "180 degrees" }],
  left: ["Turn", "ImageRotate", { rotation: "270 degrees" }],
  invert: ["Invert", "ImageInvert", {}],
};
const SWITCH_CHANCE = 0.15;

function stitch(pictures: Wire[], direction: string): Wire {
  return pictures.reduce((image1, image2) =>
    node("ImageStitch", {
      image1,
      image2,
      direction,
      match_image_size: false,
      spacing_width: 0,
      spacing_color: "white",
    }),
  );
}

function wireRender({ house, renders }: Sheet, { name, prompt, seed }: Render): Wire {
  const title = (part: string): string => (renders.length > 1 ? `${part} (${name})` : part);
  const checkpoint = node("CheckpointLoaderSimple", { ckpt_name: KIT.checkpoint }, "Checkpoint");
  const inputs = {
    model: checkpoint,
    positive: node("CLIPTextEncode", { text: prompt, clip: checkpoint.at(1) }, title("Prompt")),
    negative: node("CLIPTextEncode", { text: house.negative, clip: checkpoint.at(1) }, "Negative"),
    latent_image: node("EmptyLatentImage", { width: RENDER_SIDE, height: RENDER_SIDE, batch_size: 1 }, "Canvas"),
    seed,
    steps: house.steps,
    cfg: house.cfg,
    sampler_name: house.sampler,
    scheduler: house.scheduler,
    denoise: 1,
  };
  const samples = node("KSampler", inputs, title("Render"));
  return node("VAEDecode", { samples, vae: checkpoint.at(2) }, title("Decode"));
}

/**
 * The workflow that saves a sheet. With `random` it is as a colleague left it: its ids are in no order, crops share a
 * value, and some tiles pass a switch whose other branch is not used.
 */
export function wireSheet(sheet: Sheet, random?: Random): Workflow {
  const { side, renders, commonY } = sheet;
  const rendered = new Map(renders.map((render) => [render, wireRender(sheet, render)]));
  const wireContent = (content: Content, name: string): Wire => {
    if (content.kind === "copy") return wireContent(content.of.content, content.of.name);
    if (content.kind === "colour")
      return node("EmptyImage", { width: side, height: side, batch_size: 1, color: content.colour }, `Swatch ${name}`);
    const image = rendered.get(content.render) as Wire;
    if (content.kind === "whole") return image;
    const y = random && content.y === commonY ? node("PrimitiveInt", { value: commonY }, "Common y") : content.y;
    return node("ImageCrop", { image, width: side, height: side, x: content.x, y }, `Crop ${name}`);
  };
  const wireTile = ({ name, content, effect }: Tile): Wire => {
    const image = wireContent(content, name);
    if (!effect) return image;
    const [word, class_type, inputs] = EFFECT_NODES[effect];
    return node(class_type, { image, ...inputs }, `${word} ${name}`);
  };
  const wireChoice = (tile: Tile, index: number): Wire => {
    const shown = wireTile(tile);
    if (!random || side === RENDER_SIDE || index < renders.length || random() >= SWITCH_CHANCE) return shown;
    const spare: Content =
      tile.content.kind === "colour"
        ? { kind: "crop", render: pick(random, renders), x: drawOffset(random), y: drawOffset(random) }
        : { kind: "colour", colour: drawColour(random, COLOUR_STEP) };
    const [hidden, isOn] = [wireContent(spare, tile.name), random() < 0.5];
    const control = isOn && random() < 0.5 ? node("PrimitiveBoolean", { value: true }, "Final artwork") : isOn;
    const inputs = { switch: control, on_true: isOn ? shown : hidden, on_false: isOn ? hidden : shown };
    return node(SWITCH, inputs, `Choice ${tile.name}`);
  };

  const rows = sheet.rows.map((tiles, row) =>
    stitch(
      tiles.map((tile, column) => wireChoice(tile, row * tiles.length + column)),
      "right",
    ),
  );
  const saver = node("SaveImage", { images: stitch(rows, "down"), filename_prefix: "horizon" }, "Save");
  const ordered = assemble([saver]);
  if (random) {
    const ids = shuffled(random, Object.keys(ordered));
    return assemble([saver], (place) => Number(ids[place]));
  }
  return Object.fromEntries(
    Object.entries(ordered).map(([id, { class_type, inputs }]) => [id, { class_type, inputs }]),
  );
}

/** The same picture by another computation: each stitch from its other end, and a half turn as two flips. */
export function rewire(workflow: Workflow): Workflow {
  const other: Workflow = {};
  const flip = (image: unknown, flip_method: string): Workflow[string] => ({
    class_type: "ImageFlip",
    inputs: { image, flip_method },
  });
  for (const [id, made] of Object.entries(workflow)) {
    const { class_type, inputs } = made;
    const [first, second] = [`${id}a`, `${id}b`];
    other[id] = made;
    if (class_type === "ImageStitch") {
      const direction = inputs.direction === "right" ? "left" : "up";
      other[id] = { class_type, inputs: { ...inputs, image1: inputs.image2, image2: inputs.image1, direction } };
    } else if (inputs.rotation === "180 degrees") {
      other[first] = flip(inputs.image, FLIPS.mirror);
      other[id] = flip([first, 0], FLIPS.upend);
    } else if (class_type === "SaveImage") {
      other[first] = flip(inputs.images, FLIPS.mirror);
      other[second] = flip([first, 0], FLIPS.mirror);
      other[id] = { class_type, inputs: { ...inputs, images: [second, 0] } };
    }
  }
  return other;
}
