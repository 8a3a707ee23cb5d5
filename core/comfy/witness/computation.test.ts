import { expect, test } from "vitest";
import { digestComputations } from "./computation.ts";

const node = (class_type, inputs) => ({ class_type, inputs, outputs: [] });
const photo = (pixels) => ({ width: 8, height: 8, pixels });
const BLURRED = {
  1: node("LoadImage", { image: "a.png" }),
  2: node("ImageBlur", { image: ["1", 0], blur_radius: 3 }),
  3: node("SaveImage", { images: ["2", 0], filename_prefix: "x" }),
};
const digest = (change, loaded = { 1: photo("a") }, index = 0) =>
  digestComputations({ graph: { ...BLURRED, ...change }, loaded })("3", index);

test.each([
  ["a prefix", { 3: node("SaveImage", { filename_prefix: "y", images: ["2", 0] }) }],
  ["a file's name", { 1: node("LoadImage", { image: "copy.png" }) }],
  ["an unused node", { 9: node("ImageInvert", { image: ["1", 0] }) }],
  ["a node's id", { 9: BLURRED[2], 3: node("SaveImage", { images: ["9", 0] }) }],
  [
    "a primitive and a switch",
    {
      2: node("ImageBlur", { image: ["1", 0], blur_radius: ["8", 0] }),
      8: node("ComfySwitchNode", { switch: true, on_true: ["9", 0], on_false: 5 }),
      9: node("PrimitiveInt", { value: 3 }),
    },
  ],
])("%s does not count", (_name, change) => {
  expect(digest(change)).toBe(digest({}));
});

test("a value, a class, a slot, loaded pixels and the place in a batch each count", () => {
  const digests = [
    digest({}),
    digest({ 2: node("ImageBlur", { image: ["1", 0], blur_radius: 4 }) }),
    digest({ 2: node("ImageSharpen", BLURRED[2].inputs) }),
    digest({ 2: node("ImageBlur", { image: ["1", 1], blur_radius: 3 }) }),
    digest({}, { 1: photo("b") }),
    digest({}, undefined, 1),
  ];
  expect(new Set(digests).size).toBe(digests.length);
});
