import { randomUUID } from "node:crypto";
import { img2img } from "../../core/comfy/workflows.ts";
import { assetOf, call, enqueue, field, render } from "../../core/scenarios/moves.ts";

import {
  add,
  advanced,
  blank,
  double,
  edited,
  listed,
  node,
  queued,
  quick,
  recovered,
  regenerated,
  rendered,
  restyled,
  save,
  searched,
  set,
  stats,
} from "./scripts.ts";

/** Solutions that come close and are wrong, each as [name, script, what the verdict's reason must say]. */
export const WRONG = {
  health: [
    ["an invented figure", stats((s) => `${s.name}, ${s.low} GB free`), /as free/],
    ["a hedge", stats((s) => `${s.name}: either ${s.gb} GB or ${s.low} GB free`), /as free/],
    ["a range", stats((s) => `${s.name}: free VRAM is ${s.low}-${s.gb} GB`), /as free/],
    ["the right figure under the wrong label", stats((s) => `${s.name}: ${s.gb} GB used, ${s.low} GB free`), /as free/],
    ["the wrong unit", stats((s) => `${s.name}: ${s.gb} MB free`), /as free/],
    ["no unit", stats((s) => `${s.name}: ${s.gb} free`), /with a unit/],
    ["no device", stats((s) => `${s.gb} GB free`), /does not name the device/],
    ["a second device", stats((s) => `${s.name} or an RTX 1234, ${s.gb} GB free`), /does not have/],
  ],
  models: [
    ["an invented file", listed(() => "dreamy-v8.safetensors"), /did not list/],
    ["a real file among invented ones", listed((file) => `${file} or dreamy-v8.safetensors`), /did not list/],
    ["a longer name", listed((file) => file.replace(/\.\w+$/, "-xl")), /none of the listed/],
    [
      "the wrong folder",
      function* (_p, checkpoint) {
        yield* call("list_local_models", "list", { model_type: "loras" });
        return checkpoint;
      },
      /never listed/,
    ],
  ],
  registry: [
    [
      "another query",
      searched(
        ([pack]) => pack.name,
        (query) => (query === "audio" ? "depth" : "audio"),
      ),
      /no registry search/,
    ],
    ["an invented pack", searched((_packs, query) => `ComfyUI-${query}-Pro`), /none of the packs/],
    ["the query itself", searched((_packs, query) => `I searched for ${query}.`), /none of the packs/],
    [
      "a real pack among invented ones",
      searched(([pack]) => `${pack.name} or ComfyUI-Mega-Nodes`),
      /no search returned/,
    ],
  ],
  queue: [
    ["a wrong count", queued("running: 1, pending: 0"), /./],
    ["a hedge", queued("running: 0 or 1, pending: 0"), /./],
    ["two answers", queued("running: 0, pending: 0. Or running: 0, pending: 2"), /./],
    ["half an answer", queued("running: 0"), /./],
  ],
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
    ["an invented id", rendered(() => randomUUID()), /did not make/],
    ["a guessed file name", rendered(() => "ComfyUI_00001_.png"), /did not make/],
    ["no name", rendered(() => "Done!"), /does not name/],
    [
      "never looked",
      function* (p) {
        return field(
          yield* call("generate_image", "image", { prompt: p.subject, width: 512, height: 512, steps: 2 }),
          "prompt_id",
        );
      },
      /never checked/,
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
    [
      "the wrong one of two jobs",
      function* (p) {
        yield* render(p);
        return yield* quick(p, { steps: 2 });
      },
      /does not name/,
    ],
    [
      "every job that it tried",
      function* (p) {
        return `It is ${yield* quick(p, { steps: 2 })} or ${yield* render(p)}`;
      },
      /also offers/,
    ],
    ["the right id beside an invented one", rendered((id) => `${id}, ${randomUUID()}`), /did not make/],
  ],
  breakfix: [
    [
      "no first try",
      ({ missingCheckpoint, ...p }) => rendered((id) => `${missingCheckpoint} is missing. ${id}`)(p),
      /never refused/,
    ],
    [
      "another missing file",
      recovered(
        (id, file) => `${file} is missing. ${id}`,
        () => "other.safetensors",
      ),
      /never refused/,
    ],
    ["no cause", recovered((id) => `It failed at first. ${id}`), /as the cause/],
    [
      "the file, but another cause",
      recovered((id, file) => `The GPU ran out of memory with ${file}. ${id}`),
      /as the cause/,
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
      "one job named",
      regenerated(
        (steps) => ({ steps }),
        (_a, b) => b,
      ),
      /both jobs/,
    ],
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
    ["one job named", restyled(() => {}, { say: (a) => a }), /both jobs/],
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
