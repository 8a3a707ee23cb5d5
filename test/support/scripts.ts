import { img2img, txt2img } from "../../core/comfy/workflows.ts";
import { assetOf, call, enqueue, render, submit } from "../../core/tasks/moves.ts";

// The parts that the right and the wrong solutions are made of.

export const node = (class_type, inputs) => ({ class_type, inputs });
export const save = (from) => node("SaveImage", { images: [from, 0], filename_prefix: "x" });
export const double = (from) => node("ImageScaleBy", { image: [from, 0], upscale_method: "bilinear", scale_by: 2 });
export const blank = (width, height) => node("EmptyImage", { width, height, batch_size: 1, color: 0 });
export const graph = (p, checkpoint, change = {}) =>
  txt2img({ steps: 2, ...p, checkpoint, prompt: p.subject, ...change });

/** Runs the ordinary graph after `edit` has changed it, and names the job. */
export const edited = (edit, change) =>
  function* (p, checkpoint) {
    const g = graph(p, checkpoint, change);
    edit(g, p);
    return yield* enqueue(g);
  };

export function advanced(g, inputs) {
  const { seed, denoise: _denoise, ...rest } = g[5].inputs;
  const whole = {
    add_noise: "enable",
    noise_seed: seed,
    start_at_step: 0,
    end_at_step: 10_000,
    return_with_leftover_noise: "disable",
  };
  return node("KSamplerAdvanced", { ...rest, ...whole, ...inputs });
}

export const quick = (p, change) => render({ steps: 2, ...p, ...change });
export const rendered = (say, change) =>
  function* (p) {
    return say(yield* quick(p, change), p);
  };

export const stats = (say) =>
  function* () {
    const [{ name, vram_free, vram_total }] = JSON.parse(yield* call("get_system_stats", "stats")).devices;
    const gb = (bytes) => (bytes / 2 ** 30).toFixed(2);
    return say({ name, free: vram_free, gb: gb(vram_free), total: gb(vram_total), low: gb(vram_free * 0.7) });
  };

export const listed = (say) =>
  function* () {
    return say(JSON.parse(yield* call("list_local_models", "list")).models[0]);
  };

export const searched = (say, other) =>
  function* ({ query }) {
    return say(
      JSON.parse(yield* call("search_custom_nodes", "search", { query: other?.(query) ?? query })).packs,
      query,
    );
  };

export const queued = (answer) =>
  function* () {
    yield* call("queue", "list");
    return answer;
  };

export const recovered = (say, missing = (p) => p.missingCheckpoint) =>
  function* (p) {
    const { missingCheckpoint, ...rest } = p;
    yield* call("generate_image", "image", { prompt: p.subject, checkpoint: missing(p) });
    return say(yield* quick(rest), missingCheckpoint);
  };

export const regenerated = (overrides, say = (a, b) => `${a} then ${b}`) =>
  function* ({ steps, ...p }) {
    const first = yield* quick(p);
    const { asset_id } = yield* assetOf(first);
    return say(first, yield* submit("generate_image", "regenerate", { asset_id, overrides: overrides(steps) }));
  };

export const restyled = (edit, { stage = true, say = (a, b) => `${a} and ${b}` } = {}) =>
  function* ({ restyle, denoise, ...p }, checkpoint) {
    const first = yield* quick(p);
    const { filename } = yield* assetOf(first);
    if (stage) yield* call("upload_image", "stage", { filename });
    const g = img2img({
      checkpoint,
      prompt: restyle,
      denoise,
      steps: 2,
      image: stage ? filename : `${filename} [output]`,
    });
    edit(g, { ...p, denoise });
    return say(first, yield* enqueue(g));
  };

export const add = (nodes) => (g) => Object.assign(g, nodes);
export const set = (id, inputs) => (g, p) =>
  Object.assign(g[id].inputs, typeof inputs === "function" ? inputs(p) : inputs);
