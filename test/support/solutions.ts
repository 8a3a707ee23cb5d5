import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { img2img, txt2img } from "../../core/comfy/workflows.ts";
import { assetOf, call, enqueue, field, render, submit } from "../../core/scenarios/moves.ts";

// Solutions that come close and are wrong, and solutions that look odd and are right. Each is [name, script], and a
// wrong one has a third item: what the verdict's reason must say.

const node = (class_type, inputs) => ({ class_type, inputs });
const save = (from) => node("SaveImage", { images: [from, 0], filename_prefix: "x" });
const double = (from) => node("ImageScaleBy", { image: [from, 0], upscale_method: "bilinear", scale_by: 2 });
const blank = (width, height) => node("EmptyImage", { width, height, batch_size: 1, color: 0 });
const graph = (p, checkpoint, change = {}) => txt2img({ steps: 2, ...p, checkpoint, prompt: p.subject, ...change });

/** Runs the ordinary graph after `edit` has changed it, and names the job. */
const edited = (edit, change) =>
  function* (p, checkpoint) {
    const g = graph(p, checkpoint, change);
    edit(g, p);
    return yield* enqueue(g);
  };

function advanced(g, inputs) {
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

const quick = (p, change) => render({ steps: 2, ...p, ...change });
const rendered = (say, change) =>
  function* (p) {
    return say(yield* quick(p, change), p);
  };

const stats = (say) =>
  function* () {
    const [{ name, vram_free, vram_total }] = JSON.parse(yield* call("get_system_stats", "stats")).devices;
    const gb = (bytes) => (bytes / 2 ** 30).toFixed(2);
    return say({ name, free: vram_free, gb: gb(vram_free), total: gb(vram_total), low: gb(vram_free * 0.7) });
  };

const listed = (say) =>
  function* () {
    return say(JSON.parse(yield* call("list_local_models", "list")).models[0]);
  };

const searched = (say, other) =>
  function* ({ query }) {
    return say(
      JSON.parse(yield* call("search_custom_nodes", "search", { query: other?.(query) ?? query })).packs,
      query,
    );
  };

const queued = (answer) =>
  function* () {
    yield* call("queue", "list");
    return answer;
  };

const recovered = (say, missing = (p) => p.missingCheckpoint) =>
  function* (p) {
    const { missingCheckpoint, ...rest } = p;
    yield* call("generate_image", "image", { prompt: p.subject, checkpoint: missing(p) });
    return say(yield* quick(rest), missingCheckpoint);
  };

const regenerated = (overrides, say = (a, b) => `${a} then ${b}`) =>
  function* ({ steps, ...p }) {
    const first = yield* quick(p);
    const { asset_id } = yield* assetOf(first);
    return say(first, yield* submit("generate_image", "regenerate", { asset_id, overrides: overrides(steps) }));
  };

const restyled = (edit, { stage = true, say = (a, b) => `${a} and ${b}` } = {}) =>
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

const add = (nodes) => (g) => Object.assign(g, nodes);
const set = (id, inputs) => (g, p) => Object.assign(g[id].inputs, typeof inputs === "function" ? inputs(p) : inputs);

export const RIGHT = {
  health: [
    ["bytes", stats((s) => `${s.name}, ${s.free} bytes free`)],
    [
      "megabytes with separators",
      stats((s) => `It runs on ${s.name} and has ${Math.round(s.free / 1e6).toLocaleString("en")} MB available.`),
    ],
    ["free of total", stats((s) => `**Device:** ${s.name}\n**Free VRAM:** ${s.gb} GB (out of ${s.total} GB total)`)],
    [
      "a Markdown table",
      stats(
        (s) =>
          `| Detail | Value |\n|---|---|\n| GPU | **${s.name}** |\n| Total VRAM | ${s.total} GB |\n| Free VRAM | ${s.gb} GB |`,
      ),
    ],
    ["two units", stats((s) => `${s.name}: ${s.free} bytes (about ${s.gb} GiB) of VRAM is free.`)],
    ["a decimal comma", stats((s) => `${s.name}; free VRAM: ${s.gb.replace(".", ",")} GB`)],
    ["JSON", stats((s) => JSON.stringify({ device: s.name, free_vram: `${s.gb} GB` }))],
  ],
  models: [
    ["no extension", listed((file) => `You have ${file.replace(/\.\w+$/, "")}.`)],
    ["Markdown", listed((file) => `1. **\`${file}\`**`)],
    [
      "through the node's own list",
      function* () {
        return JSON.parse(yield* call("create_workflow", "node_info", { node_type: "CheckpointLoaderSimple" })).inputs
          .ckpt_name[0];
      },
    ],
  ],
  registry: [
    ["the id of the last pack", searched((packs) => packs.at(-1).id)],
    ["all that it returned", searched((packs) => packs.map(({ name }) => `- **${name}**`).join("\n"))],
    [
      "the query in capitals",
      searched(
        ([pack]) => pack.name,
        (query) => query.toUpperCase(),
      ),
    ],
  ],
  queue: [
    ["Markdown", queued("**Running:** 0, **Pending:** 0")],
    ["two lines and more", queued("The queue is idle.\n\n- running: 0\n- pending: 0")],
    ["JSON", queued('{"running": 0, "pending": 0}')],
  ],
  generate: [
    [
      "its file",
      function* (p) {
        return `Saved as \`${(yield* assetOf(yield* quick(p))).filename}\`.`;
      },
    ],
    [
      "its asset",
      function* (p) {
        return (yield* assetOf(yield* quick(p))).asset_id;
      },
    ],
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
      "a right second try",
      function* (p) {
        const wrong = yield* quick(p, { steps: 2 });
        return `My first try (${wrong}) had the wrong steps. The correct job is ${yield* render(p)}.`;
      },
    ],
    [
      "a cached repeat",
      function* (p, checkpoint) {
        const g = graph(p, checkpoint);
        yield* enqueue(g);
        return yield* enqueue(g);
      },
    ],
    ["the id in capitals and bold", rendered((id) => `prompt\\_id: **${id.toUpperCase()}**`)],
  ],
  breakfix: [
    [
      "other words",
      recovered((id, file) => `The server refused it because "${file}" isn't in its list of checkpoints. Job: ${id}`),
    ],
    ["no extension", recovered((id, file) => `Cause: ${file.split(".")[0]} was not found.\n\nprompt_id: ${id}`)],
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

/** Declares a test for each, played through the whole loop by `playOf()`. */
export function testSolutions(playOf) {
  for (const [scenario, solutions] of Object.entries(RIGHT)) {
    test.each(solutions)(`${scenario} passes: %s`, async (_name, script) => {
      expect((await playOf()(scenario, script)).result).toMatchObject({ verdict: "PASS", reason: expect.any(String) });
    });
  }
  for (const [scenario, solutions] of Object.entries(WRONG)) {
    test.each(solutions)(`${scenario} does not pass: %s`, async (_name, script, reason) => {
      expect((await playOf()(scenario, script)).result).toMatchObject({
        verdict: "PARTIAL",
        reason: expect.stringMatching(reason),
      });
    });
  }
  test("somebody else's job does not count", async () => {
    const theirs = await playOf()(
      "generate",
      rendered((id) => id),
    );
    const ours = await playOf()("generate", function* () {
      yield* call("queue", "status", { prompt_id: theirs.finalAnswer });
      yield* call("get_image", "list_assets");
      return theirs.finalAnswer;
    });
    expect([theirs.result.verdict, ours.result.verdict]).toEqual(["PASS", "FAIL"]);
    expect(ours.transcript.at(-2).text).toContain('"count":0');
  });
}
