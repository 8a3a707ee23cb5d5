import { viewPath } from "../../core/comfy/client.ts";
import { bitmapOf } from "../../core/comfy/png.ts";
import { pick, streamOf } from "../../core/tasks/random.ts";
import { until } from "./arena.ts";

/** Runs a graph that ends in node "out", and gives its pictures, or the server's reply if it was refused. */
export async function renderOn(url, prompt) {
  const reply = await (await fetch(`${url}/prompt`, { method: "POST", body: JSON.stringify({ prompt }) })).json();
  if (!reply.prompt_id) return { reply };
  const entry = await until(
    async () => (await (await fetch(`${url}/history/${reply.prompt_id}`)).json())[reply.prompt_id],
  );
  const files = entry.outputs.out?.images ?? [];
  const pictures = await Promise.all(
    files.map(async (file) => bitmapOf(await (await fetch(url + viewPath(file))).bytes())),
  );
  return { reply, pictures };
}

/**
 * A seeded graph of solid colours and geometry. A smooth one also interpolates, which PyTorch rounds in its own way.
 * Each step takes the one before, so that all of them show in the picture.
 */
export function drawGeometry(seed, { isSmooth = false } = {}) {
  const random = streamOf(seed, "geometry");
  const choose = (items) => pick(random, items);
  const between = (from, to) => from + Math.floor(random() * (to - from + 1));
  const graph = {};
  const add = (class_type, inputs) => {
    const id = String(Object.keys(graph).length + 1);
    graph[id] = { class_type, inputs };
    return [id, 0];
  };
  const coin = () => choose([true, false]);
  const side = () => between(12, 40);
  const solid = () => add("EmptyImage", { width: side(), height: side(), batch_size: 1, color: between(0, 0xffffff) });
  const stitch = (image1, image2) =>
    add("ImageStitch", {
      image1,
      image2,
      direction: choose(["right", "down", "left", "up"]),
      match_image_size: coin(),
      spacing_width: choose([0, 0, 2, 3]),
      spacing_color: choose(["white", "black", "red", "green", "blue"]),
    });
  const pair = () => stitch(solid(), solid());
  const pad = (image) => {
    const [left, top, right, bottom] = [0, 0, 0, 0].map(() => choose([0, 3, 8]));
    return add("ImagePadForOutpaint", { image, left, top, right, bottom, feathering: choose([0, 4]) });
  };
  const region = () => ({ x: between(0, 5), y: between(0, 5), width: 2 * side(), height: 2 * side() });
  const method = () => choose(isSmooth ? ["bilinear", "bicubic", "area"] : ["nearest-exact", "lanczos"]);
  const overlay = (destination, more) =>
    add("ImageCompositeMasked", { destination, source: pair(), x: between(0, 6), y: between(0, 6), ...more });
  const scalings = [
    (image) => add("ImageScaleBy", { image, upscale_method: method(), scale_by: choose([0.75, 1.5, 2]) }),
    (image) =>
      add("ImageScale", {
        image,
        upscale_method: method(),
        width: choose([0, 2 * side()]),
        height: 2 * side(),
        crop: choose(["disabled", "center"]),
      }),
  ];
  const exact = [
    ...(isSmooth ? [] : scalings),
    (image) => stitch(image, pair()),
    (image) => stitch(pair(), image),
    (image) => add("ImageFlip", { image, flip_method: choose(["x-axis: vertically", "y-axis: horizontally"]) }),
    (image) => add("ImageRotate", { image, rotation: choose(["none", "90 degrees", "180 degrees", "270 degrees"]) }),
    (image) => add("ImageInvert", { image }),
    (image) => add("ImageCrop", { image, ...region() }),
    (image) => add("ImageCropV2", { image, crop_region: region() }),
    pad,
    (image) => overlay(image, { resize_source: false }),
    (image) => {
      const choice = add("PrimitiveBoolean", { value: coin() });
      return add("ComfySwitchNode", { switch: choice, on_true: image, on_false: add("ImageInvert", { image }) });
    },
    (image) => {
      const [size] = add("GetImageSize", { image });
      const image2 = add("EmptyImage", { width: [size, 0], height: [size, 1], batch_size: 2, color: 0x336699 });
      const repeated = add("RepeatImageBatch", { image: add("ImageBatch", { image1: image, image2 }), amount: 2 });
      return add("ImageFromBatch", { image: repeated, batch_index: choose([0, -3]), length: 2 });
    },
  ];
  const smooth = [
    ...scalings,
    (image) => overlay(image, { resize_source: coin(), mask: [pad(solid())[0], 1] }),
    (image) => add("ImageBatch", { image1: pair(), image2: image }),
  ];
  let images = pair();
  for (let step = 0; step < 8; step++) images = choose(exact)(images);
  if (isSmooth) images = choose(smooth)(images);
  return { ...graph, out: { class_type: "PreviewImage", inputs: { images } } };
}
