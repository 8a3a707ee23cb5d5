import { describe, expect, test } from "vitest";
import { boat, enlarged, playFolder, png } from "../../../test/support/folders.ts";
import { advanced, node, save } from "../../../test/support/scripts.ts";
import { enqueue } from "../../tasks/moves.ts";

const task = (solution, free = [], more = {}) => ({
  "a/task.md": "Make it.",
  "a/solution.json": solution,
  "a/task.json": { free },
  ...more,
});
const submits = (graph) =>
  function* () {
    return { prompt_id: yield* enqueue(graph) };
  };
async function judge(files, ...graphs) {
  const { verdict, reason } = (await playFolder(files, graphs.map(submits))).result;
  return `${verdict}: ${reason}`;
}
const twice = (graph) => ({
  ...graph,
  8: { ...enlarged("")[2], inputs: { ...enlarged("")[2].inputs, image: ["6", 0] } },
  7: save("8"),
});

test("any seed passes where none is named, also by another computation", async () => {
  expect(await judge(task(boat()), { ...boat(), 5: advanced(boat({ seed: 7 }), {}) })).toMatch(/^PASS/);
});

test("what is not free still counts, and is all that the reason blames", async () => {
  expect(await judge(task(boat(), ["5.steps"]), boat({ seed: 7, steps: 3, cfg: 2 }))).toMatch(
    /^FAIL: [^;]*; cfg of node 5 \(KSampler\) is 2 where the reference has 8$/,
  );
});

test("the values are those of the job that the answer names", async () => {
  const { result } = await playFolder(task(boat()), function* () {
    const prompt_id = yield* enqueue(boat({ seed: 7 }));
    yield* enqueue(boat({ seed: 8 }));
    return { prompt_id };
  });
  expect(result.verdict).toBe("PASS");
});

describe("a later turn", () => {
  const then = (message, solution, free) =>
    task(boat(), free, { "a/task-2.md": message, "a/solution-2.json": solution });

  test.each([
    [7, /^PASS/],
    [1, /turn 2: .*seed of node 5 \(KSampler\) is 1 where the reference has 7/],
  ])("keeps the model's seed (%i)", async (seed, result) => {
    expect(await judge(then("Enlarge it.", twice(boat())), boat({ seed: 7 }), twice(boat({ seed })))).toMatch(result);
  });

  test.each([
    [8, /^PASS/],
    [7, /turn 2: .*not taken: they make the pictures of turn 1 again/],
  ])("whose solution has another seed takes any new one (%i)", async (seed, result) => {
    expect(await judge(then("Another one.", boat({ seed: 2 })), boat({ seed: 7 }), boat({ seed }))).toMatch(result);
  });

  test("that orders a value fixes it", async () => {
    const files = then("Now 5 steps.", boat({ steps: 5 }), ["steps"]);
    expect(await judge(files, boat({ steps: 3 }), boat({ steps: 4 }))).toMatch(
      /turn 2: .*is 4 where the reference has 5/,
    );
  });
});

describe("a free value is not taken if it makes", () => {
  const stripes = { "a/files/a.png": png(1) };
  const variations = (seed) => ({
    ...boat(),
    8: boat({ seed })[5],
    9: node("VAEDecode", { samples: ["8", 0], vae: ["1", 2] }),
    10: save("9"),
  });
  const cropped = (width, x = 0) => ({
    ...boat(),
    8: node("ImageCrop", { image: ["6", 0], width, height: width, x, y: 0 }),
    7: save("8"),
  });

  test.each([
    [
      "a sampler idle",
      task(boat(), ["denoise"]),
      { ...boat(), 5: node("KSampler", { ...boat()[5].inputs, denoise: 0.01 }) },
      /leaves out the work of KSampler/,
    ],
    [
      "a copy of a file",
      task(enlarged("a.png"), ["scale_by"], stripes),
      enlarged("a.png", 1),
      /copy of the file a\.png/,
    ],
    ["a flat picture", task(cropped(32), ["8.width", "8.height"]), cropped(1), /one flat colour/],
    ["two pictures one", task(variations(2)), variations(1), /one picture where the task has different ones/],
    ["the reference huge", task(twice(boat()), ["width"]), boat({ width: 2048 }), /would pass a limit/],
    [
      "a near miss right",
      task(cropped(32), ["8.width", "8.height"], {
        "a/wrong/whole.json": boat(),
        "a/wrong/square.json": {
          ...cropped(32),
          8: node("ImageScale", {
            image: ["6", 0],
            upscale_method: "nearest-exact",
            width: 32,
            height: 32,
            crop: "disabled",
          }),
        },
      }),
      cropped(64),
      /the near miss square\.json would pass/,
    ],
  ])("%s", async (_name, files, graph, reason) => {
    const result = await judge(files, graph);
    expect(result).toMatch(/^(FAIL|PARTIAL)/);
    expect(result).toMatch(reason);
  });
});
