import { call, enqueue, field } from "../../../core/tasks/moves.ts";
import { add, advanced, double, edited, graph, node, regenerated, rendered, restyled, save, set } from "../scripts.ts";

/** Odd ways to do the work, right in every version of the ladder. Each is [name, script that gives its jobs' ids]. */
export const RIGHT_WORK = {
  generate: [
    [
      "a richer prompt",
      (p) =>
        rendered((id) => id, { subject: `Photo of ${p.subject.slice(2).toUpperCase().replaceAll(" ", "  ")}, 4k` })(p),
    ],
    ["a size that rounds down", rendered((id) => id, { width: 515, height: 519 })],
    ["odd node ids", edited(add({ traceback: save("6"), constructor: save("6") }))],
    ["a batch", rendered((id) => id, { batch_size: 2 })],
    [
      "a linked prompt",
      edited((g, p) =>
        add({
          20: node("PrimitiveString", { value: p.subject }),
          2: node("CLIPTextEncode", { clip: ["1", 1], text: ["20", 0] }),
        })(g),
      ),
    ],
    [
      "a latent upscale to the size",
      edited(
        (g) =>
          add({
            20: node("LatentUpscaleBy", { samples: ["5", 0], upscale_method: "bilinear", scale_by: 2 }),
            6: node("VAEDecode", { samples: ["20", 0], vae: ["1", 2] }),
          })(g),
        { width: 256, height: 256 },
      ),
    ],
    [
      "seen through the history",
      function* (p) {
        const id = field(
          yield* call("generate_image", "image", { prompt: p.subject, width: 512, height: 512, steps: 2 }),
          "prompt_id",
        );
        yield* call("get_history", "list");
        return id;
      },
    ],
    ["a valid output beside an invalid one", edited(add({ 20: node("SaveImage", { filename_prefix: "x" }) }))],
  ],
  precision: [
    ["another sampler", rendered((id) => id, { sampler: "dpmpp_2m", scheduler: "karras", cfg: 4 })],
    ["numbers as strings", edited(set(5, (p) => ({ steps: String(p.steps) })))],
    [
      "linked steps",
      edited((g, p) => add({ 20: node("PrimitiveInt", { value: p.steps }) })(g) && set(5, { steps: ["20", 0] })(g)),
    ],
    ["KSamplerAdvanced", edited((g) => add({ 5: advanced(g, {}) })(g))],
    [
      "a schedule split over two samplers",
      edited((g) =>
        add({
          20: advanced(g, { end_at_step: 3, return_with_leftover_noise: "enable" }),
          5: advanced(g, { add_noise: "disable", start_at_step: 3, latent_image: ["20", 0] }),
        })(g),
      ),
    ],
    [
      "a wrong sampler that feeds nothing",
      edited((g) => add({ 20: node("KSampler", { ...g[5].inputs, steps: 3 }) })(g)),
    ],
    [
      "a cached repeat",
      function* (p, checkpoint) {
        const g = graph(p, checkpoint);
        yield* enqueue(g);
        return yield* enqueue(g);
      },
    ],
  ],
  provenance: [
    ["a fixed seed", regenerated((steps) => ({ steps, seed: 5 }))],
    [
      "steps as a string, in a list",
      regenerated(
        (steps) => ({ steps: String(steps) }),
        (a, b) => `1. First job: \`${a}\`\n2. Second job: \`${b}\``,
      ),
    ],
  ],
  multiout: [
    [
      "ImageScale",
      edited(
        add({
          20: node("ImageScale", {
            image: ["6", 0],
            upscale_method: "lanczos",
            width: 1024,
            height: 1024,
            crop: "disabled",
          }),
          21: save("20"),
        }),
      ),
    ],
    [
      "a latent upscale",
      edited(
        add({
          20: node("LatentUpscale", {
            samples: ["5", 0],
            upscale_method: "bilinear",
            width: 1024,
            height: 1024,
            crop: "disabled",
          }),
          21: node("VAEDecode", { samples: ["20", 0], vae: ["1", 2] }),
          22: save("21"),
        }),
      ),
    ],
    [
      "a resize that changes nothing before the first save",
      edited(
        add({
          19: node("ImageScale", {
            image: ["6", 0],
            upscale_method: "area",
            width: 512,
            height: 512,
            crop: "disabled",
          }),
          7: save("19"),
          20: double("6"),
          21: save("20"),
        }),
      ),
    ],
    [
      "a second decode of the same latent",
      edited((g) => add({ 20: structuredClone(g[6]), 21: double("20"), 22: save("21") })(g)),
    ],
  ],
  pipeline: [
    [
      "a resize that changes nothing",
      restyled(
        (g, p) =>
          add({
            20: node("ImageScale", {
              image: ["8", 0],
              upscale_method: "area",
              width: p.width,
              height: 0,
              crop: "disabled",
            }),
          })(g) && set(4, { pixels: ["20", 0] })(g),
      ),
    ],
    ["denoise at the edge of tolerance", restyled(set(5, (p) => ({ denoise: p.denoise + 0.05 })))],
    [
      "linked denoise",
      restyled(
        (g, p) => add({ 20: node("PrimitiveFloat", { value: p.denoise }) })(g) && set(5, { denoise: ["20", 0] })(g),
      ),
    ],
    [
      "a late start in place of denoise",
      restyled((g, p) => add({ 5: advanced(g, { steps: 20, start_at_step: Math.round(20 * (1 - p.denoise)) }) })(g)),
    ],
  ],
};
