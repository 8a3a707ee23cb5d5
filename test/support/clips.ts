import { boat } from "./folders.ts";
import { node } from "./scripts.ts";

export const webp = (change) =>
  node("SaveAnimatedWEBP", {
    images: ["6", 0],
    filename_prefix: "x",
    fps: 8,
    lossless: true,
    quality: 80,
    method: "default",
    ...change,
  });

/** Three sampled frames, as an animated WebP. */
export const animation = (change, saving) => ({ ...boat({ batch_size: 3, ...change }), 7: webp(saving) });

export const saveVideo = (from, format = "auto") =>
  node("SaveVideo", { video: [from, 0], filename_prefix: "video/x", format, "format.codec": "auto" });

/** The same frames as a video. `inputs` are CreateVideo's. */
export const video = (inputs, format) => ({
  ...animation(),
  8: node("CreateVideo", { images: ["6", 0], fps: 8, ...inputs }),
  7: saveVideo("8", format),
});

export const clipTask = (solution) => ({
  "boat/task.md": "Animate a boat. Use seed 1.",
  "boat/solution.json": solution,
});
