import { expect, test } from "vitest";
import { picturesByTurn } from "./pairs.ts";

const picture = (pixels) => ({ width: 8, height: 8, pixels });
const saved = (pixels, asked, largest = 0) => ({
  ...picture(pixels),
  type: "output",
  nearest: [asked === null ? null : { asked, largest, mean: largest }],
});

function shown(asked, jobs, reply = '{"prompt_id": "J1"}') {
  const evidence = {
    jobs: jobs.map((images, index) => ({ id: `j${index + 1}`, turn: 0, images })),
    pictures: { asked: [asked.map(picture)] },
  };
  const [{ pairs, isNamed }] = picturesByTurn({ evidence, turns: [{ reply }] });
  return { isNamed, pairs: pairs.map((pair) => `${pair.made?.pixels ?? "-"} for ${pair.asked?.pixels ?? "-"}`) };
}

test.each([
  ["in another order", ["a", "b"], [saved("B", 1), saved("A", 0)], ["A for a", "B for b"]],
  [
    "a near miss that comes before the right one",
    ["a", "b"],
    [saved("x", 0, 90), saved("A", 0)],
    ["A for a", "x for b"],
  ],
  ["one picture that is asked twice", ["a", "a"], [saved("A", 0), saved("A", 0)], ["A for a", "A for a"]],
  ["too few", ["a", "b"], [saved("B", 1)], ["- for a", "B for b"]],
  ["too many", ["a"], [saved("x", null), saved("A", 0)], ["A for a", "x for -"]],
  ["a preview", ["a"], [{ ...saved("A", 0), type: "temp" }], ["- for a"]],
])("pictures are paired with their references: %s", (_name, asked, images, pairs) => {
  expect(shown(asked, [images]).pairs).toEqual(pairs);
});

test("the job that the answer names is shown, though a later one is better", () => {
  expect(shown(["a"], [[saved("x", 0, 90)], [saved("A", 0)]])).toEqual({ isNamed: true, pairs: ["x for a"] });
});

test("with no answer, the last job that saved anything is shown", () => {
  expect(shown(["a"], [[saved("x", 0, 90)], [saved("y", 0, 50)], []], "")).toEqual({
    isNamed: false,
    pairs: ["y for a"],
  });
});
