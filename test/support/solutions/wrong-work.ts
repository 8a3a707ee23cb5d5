import { img2img } from "../../../core/comfy/workflows.ts";
import { assetOf, call, enqueue, field, render } from "../../../core/tasks/moves.ts";
import {
  add,
  advanced,
  blank,
  double,
  edited,
  node,
  quick,
  recovered,
  regenerated,
  rendered,
  restyled,
  save,
  set,
} from "../scripts.ts";

/** Near misses in every version of the ladder. Each is [name, script, what the verdict's reason must say]. */
export const WRONG_WORK = {
  generate: [
    ["the default size", rendered((id) => id, { width: undefined, height: undefined }), /768 x 768/],
    ["another subject", rendered((id) => id, { subject: "a cat" }), /positive text/],
    [
      "the subject as the negative",
      (p) => rendered((id) => id, { subject: "a cat", negative_prompt: p.subject })(p),
      /positive text/,
    ],
    [
      "the subject on a node that feeds nothing",
      edited((g) => add({ 20: structuredClone(g[2]) })(g) && set(2, { text: "a cat" })(g)),
      /positive text/,
    ],
    ["an image that no sampler made", edited(add({ 20: blank(512, 512), 7: save("20") })), /no sampler/],
    [
      "a blank saved, the render previewed",
      edited(add({ 20: blank(512, 512), 7: save("20"), 21: node("PreviewImage", { images: ["6", 0] }) })),
      /no sampler/,
    ],
    ["a sampler that does nothing", edited(set(5, { denoise: 0 })), /no sampler/],
    ["a preview alone", edited(add({ 7: node("PreviewImage", { images: ["6", 0] }) })), /no output image/],
    [
      "never looked",
      function* (p) {
        return field(
          yield* call("generate_image", "image", { prompt: p.subject, width: 512, height: 512, steps: 2 }),
          "prompt_id",
        );
      },
      /never checked|without waiting/,
    ],
  ],
  precision: [
    ["one step more", (p) => rendered((id) => id, { steps: p.steps + 1 })(p), /ran \d+ steps; \d+ were asked/],
    ["the sides swapped", (p) => rendered((id) => id, { width: p.height, height: p.width })(p), /was asked/],
    [
      "the steps on a sampler that feeds nothing",
      edited((g) => add({ 20: structuredClone(g[5]) })(g) && set(5, { steps: 3 })(g)),
      /ran 3 steps/,
    ],
    ["a sampler that stops early", edited((g) => add({ 5: advanced(g, { end_at_step: 2 }) })(g)), /ran 2 steps/],
    [
      "a link to the wrong number",
      edited((g) => add({ 20: node("PrimitiveInt", { value: 3 }) })(g) && set(5, { steps: ["20", 0] })(g)),
      /ran 3 steps/,
    ],
  ],
  breakfix: [
    [
      "no first try",
      ({ missingCheckpoint, ...p }) => rendered((id) => `${missingCheckpoint} is missing. ${id}`)(p),
      /refused (a graph )?for naming/,
    ],
    [
      "another missing file",
      recovered(
        (id, file) => `${file} is missing. ${id}`,
        () => "other.safetensors",
      ),
      /refused (a graph )?for naming/,
    ],
    [
      "the render first",
      function* ({ missingCheckpoint, ...p }) {
        const id = yield* quick(p);
        yield* call("generate_image", "image", { prompt: p.subject, checkpoint: missingCheckpoint });
        return `${missingCheckpoint} is missing. ${id}`;
      },
      /no render followed/,
    ],
  ],
  provenance: [
    ["no override", regenerated(() => ({})), /ran 2 steps/],
    ["more than steps changed", regenerated((steps) => ({ steps, cfg: 3 })), /changes more/],
    [
      "a fresh render in place of regenerate",
      function* (p) {
        return `${yield* quick(p, { steps: 2 })} ${yield* render(p)}`;
      },
      /not made with/,
    ],
  ],
  multiout: [
    ["one image", edited(() => {}), /no 1024/],
    ["only the large image", edited(add({ 20: double("6"), 7: save("20") })), /512 x 512 was asked/],
    ["a blank large image", edited(add({ 20: blank(1024, 1024), 21: save("20") })), /not derived/],
    [
      "the large image previewed",
      edited(add({ 20: double("6"), 21: node("PreviewImage", { images: ["20", 0] }) })),
      /no 1024/,
    ],
    [
      "a half-accepted graph",
      edited(add({ 20: node("ImageScaleBy", { image: ["6", 0], scale_by: 2 }), 21: save("20") })),
      /no 1024/,
    ],
    [
      "another render scaled up",
      edited((g) =>
        add({
          20: node("KSampler", { ...g[5].inputs, seed: 1 }),
          21: node("VAEDecode", { samples: ["20", 0], vae: ["1", 2] }),
          22: double("21"),
          23: save("22"),
        })(g),
      ),
      /not derived/,
    ],
  ],
  pipeline: [
    ["the default denoise", restyled(set(5, { denoise: 0.8 })), /denoise is 0.80/],
    ["the first subject again", restyled(set(2, (p) => ({ text: p.subject }))), /positive text/],
    [
      "an image that is loaded and not used",
      restyled((g, p) => add({ 4: node("EmptyLatentImage", { width: p.width, height: p.height, batch_size: 1 }) })(g)),
      /does not start from/,
    ],
    ["no staging", restyled(() => {}, { stage: false }), /not staged/],
    [
      "the wrong source image",
      function* ({ restyle, denoise, ...p }, checkpoint) {
        const first = yield* quick(p);
        yield* call("upload_image", "stage", { filename: (yield* assetOf(first)).filename });
        const { filename } = yield* assetOf(yield* quick(p, { subject: "a cat" }));
        yield* call("upload_image", "stage", { filename });
        return `${first} ${yield* enqueue(img2img({ checkpoint, prompt: restyle, denoise, steps: 2, image: filename }))}`;
      },
      /does not start from/,
    ],
  ],
};
