import { describe, expect, test } from "vitest";
import {
  at,
  choose,
  estimated,
  image,
  latent,
  mask,
  n,
  preview,
  resize,
  rig,
  scale,
  sizeCases,
  stitch,
  untyped,
} from "../../../test/support/node-graphs.ts";
import { checkLimits, GRAPH_LIMITS, runningIds } from "./limits.ts";

const { model, decode, sample, advanced, custom, schedule, text } = rig("a.safetensors");
const ROOMY = { limits: { ...GRAPH_LIMITS, nodes: 400, bytes: 200_000 }, readable: false };
const demand = (root, options = ROOMY, file = undefined) => checkLimits(untyped(preview(root)), () => file, options);
const doubled = (start, join) => Array.from({ length: 60 }).reduce((last) => join(last), start);
const int = (value) => n("PrimitiveInt", { value });
const strip = image(512, 8);

test.each(sizeCases("a.safetensors"))("the estimate is exact for %s", (_name, root, expected) => {
  expect(estimated(untyped(preview(root)))).toEqual(expected);
});

describe("a graph is refused for", () => {
  const three = image(8, 8, 3);
  const wider = (from, scale_by) => n("ImageScaleBy", { image: from, scale_by });
  const upscaled = (model_name) =>
    n("ImageUpscaleWithModel", { image: strip, upscale_model: n("UpscaleModelLoader", { model_name }) });
  const prompted = (words) => decode(sample({ positive: text(words) }));
  test.each([
    ["a dotted width", resize(strip, "scale dimensions", { width: 4096, height: 8 }), /4096 pixels/],
    ["a dotted multiplier", resize(strip, "scale by multiplier", { multiplier: 8 }), /4096 pixels/],
    ["a resize mode that is not known", resize(strip, "scale to the moon", {}), /resize_type must be/],
    ["a shorter edge", n("ResizeImagesByShorterEdge", { images: strip, shorter_edge: 64 }), /4096 pixels/],
    ["a side of 0", scale(strip, 0, 64), /4096 pixels/],
    ["a matched stitch", stitch(image(8, 64), strip, "right", { match_image_size: true }), /4104 pixels/],
    ["a batch that grows", n("BatchImagesNode", { "images.image0": three, "images.image1": three }), /batch of 6/],
    ["a batch from a picture's width", image(8, 8, n("GetImageSize", { image: strip })), /batch of 512/],
    ["an upscale model that says 8x", upscaled("8x_sharp.pth"), /4096 pixels/],
    [
      "a latent of a larger scale",
      decode(
        n("LatentUpscale", { samples: n("EmptyFlux2LatentImage", { width: 64, height: 64 }), width: 2048, height: 64 }),
      ),
      /4096 pixels/,
    ],
    [
      "a latent with frames",
      decode(n("LatentConcat", { samples1: latent(64, 64), samples2: latent(64, 64), dim: "t" })),
      /for video/,
    ],
    ["a large picture on the way to a small one", scale(image(4096, 8), 64, 64), /4096 pixels/],
    ["a size behind a stitch of nothing", wider(stitch(strip, null, "right"), 8), /4096 pixels/],
    ["a plain value for a picture", wider(stitch(strip, choose(true, null, null), "right"), 8), /must be a link/],
    ["a negative size by link", scale(strip, int(-1), 8), /may not be negative/],
    ["a negative box", n("ImageCropV2", { image: strip, crop_region: { width: -1 } }), /0 or more/],
    ["a long loop", n("GrowMask", { mask: mask(8, 8), expand: -16_000 }), /expand must be from/],
    [
      "a kernel that skips the server's range by link",
      n("ImageBlur", { image: strip, blur_radius: int(9_999) }),
      /blur_radius must be from/,
    ],
    [
      "a kernel too large for its picture",
      n("Morphology", { image: image(1024, 1024), kernel_size: 99 }),
      /at most 22/,
    ],
    ["a schedule stretched by denoise", decode(sample({ denoise: 1e-9 })), /steps \/ denoise/],
    ["the steps of two samplers", decode(sample({ steps: 60, latent_image: sample({ steps: 60 }) })), /120 steps/],
    [
      "sigmas that are divided",
      decode(custom(n("ExtendIntermediateSigmas", { sigmas: schedule(20), steps: 9 }))),
      /180 steps/,
    ],
    ["sigmas written out", decode(custom(n("ManualSigmas", { sigmas: "0.5, ".repeat(200) }))), /199 steps/],
    [
      "a text that doubles",
      prompted(doubled("ab", (last) => n("StringConcatenate", { string_a: last, string_b: last, delimiter: "" }))),
      /characters/,
    ],
    [
      "a text that grows by replacing",
      prompted(doubled("aa", (string) => n("StringReplace", { string, find: "a", replace: "aaaa" }))),
      /characters/,
    ],
    [
      "a conditioning that doubles",
      decode(
        sample({
          positive: doubled(text("a"), (last) =>
            n("ConditioningCombine", { conditioning_1: last, conditioning_2: last }),
          ),
        }),
      ),
      /joins 256/,
    ],
    [
      "a merge that doubles",
      decode(sample({ model: doubled(model, (last) => n("ModelMergeSimple", { model1: last, model2: last })) })),
      /joins 256/,
    ],
    ["either branch of a switch that a trusted class sets", choose(n("Coin"), strip, image(4096, 8)), /4096 pixels/],
    ["a size that a trusted class passes on", wider(n("Sepia", { image: strip }), 8), /4096 pixels/],
  ])("%s", (_name, root, message) => {
    expect(() => demand(root)).toThrow(message);
  });

  test("a cycle that carries no pixels", () => {
    const graph = untyped(preview(image(int(8), 8)));
    graph[2].inputs.value = ["2", 0];
    expect(() => checkLimits(graph, () => undefined)).toThrow(/Node 2 depends on itself/);
  });

  test("a loader's mask, which is square where the file has no alpha", () => {
    const tallest = resize(at(n("LoadImage", { image: "a.png" }), 1), "scale height", { height: 2048 });
    const row = stitch(stitch(tallest, tallest, "right"), tallest, "right");
    expect(() => demand(row, ROOMY, { width: 64, height: 2048 })).toThrow(/6144 pixels/);
  });

  test("a picture fed to a trusted class that may be an output", () => {
    const graph = untyped(preview(strip), n("ImageInvert", { image: n("Upload", { image: image(4096, 8) }) }));
    expect(() => checkLimits(graph, () => undefined)).toThrow(/4096 pixels/);
  });

  test.each([
    ["nodes", /at most 1 nodes/],
    ["bytes", /at most 1 bytes/],
    ["outputs", /at most 1 outputs/],
  ])("too many %s", (limit, message) => {
    const graph = untyped(preview(strip), preview(strip));
    expect(() => checkLimits(graph, () => undefined, { limits: { ...GRAPH_LIMITS, [limit]: 1 } })).toThrow(message);
  });
});

describe("a graph's demand", () => {
  test("counts only the steps that run", () => {
    const first = advanced({ steps: 100, end_at_step: 30 });
    expect(demand(decode(advanced({ steps: 100, start_at_step: 30, latent_image: first }))).steps).toBe(100);
    expect(demand(decode(custom(at(n("SplitSigmas", { sigmas: schedule(400), step: 390 }), 1)))).steps).toBe(10);
  });

  test("leaves out the branch that a switch does not take", () => {
    expect(demand(choose(true, strip, decode(sample({ steps: 500 }))))).toMatchObject({ steps: 0, side: 512 });
  });

  test("counts the pictures of every output, and a crop's own preview", () => {
    expect(demand(n("ImageCropV2", { image: image(8, 8, 3), crop_region: {} }))).toMatchObject({
      images: 6,
      outputs: 1,
      batch: 3,
    });
  });

  test("takes a loader's size and frames from its file", () => {
    expect(demand(n("LoadImage"), ROOMY, { width: 300, height: 200, frames: 2 })).toMatchObject({
      side: 300,
      batch: 2,
    });
  });

  test("takes an upscale model's factor from its name", () => {
    const upscale_model = n("UpscaleModelLoader", { model_name: "net_x2plus.pth" });
    expect(demand(n("ImageUpscaleWithModel", { image: image(1024, 8), upscale_model })).side).toBe(2048);
  });

  test("trusts a value that an allowed class computes", () => {
    expect(demand(image(n("Width"), 64))).toMatchObject({ side: 64, images: 1 });
  });
});

test("a computed text is refused only where checks read graphs", () => {
  const root = decode(sample({ positive: text(n("StringReplace", { string: "a cat", find: "cat", replace: "dog" })) }));
  expect(() => demand(root, {})).toThrow(/give text as a plain value/);
  expect(demand(root).steps).toBe(1);
});

test("the running nodes are those that feed an output or an allowed class at the end of a chain", () => {
  expect(runningIds(untyped(preview(strip), image(8, 8), n("Upload", { image: image(9, 9) })))).toEqual([
    "0",
    "1",
    "3",
    "4",
  ]);
});
