import { describe, expect, onTestFinished, test } from "vitest";
import { cli, openArena, recordsIn, run } from "../../test/support/arena.ts";
import { card, jitter, overflow } from "../../test/support/card.ts";
import { BOAT, boat, enlarged, playFolder, png, suiteFolder } from "../../test/support/folders.ts";
import { advanced, node, save } from "../../test/support/scripts.ts";
import { parseRecord } from "../record/envelope.ts";
import { MAX_TOLERANCE } from "../record/schema.ts";
import { call, render } from "../tasks/moves.ts";

const SAME = { ...boat({ steps: ["9", 0] }), 9: node("PrimitiveInt", { value: 2 }) };
const EQUIVALENT = { ...boat(), 5: advanced(boat(), {}) };
const is = (verdict, reason = /./) => ({ verdict, reason: expect.stringMatching(reason) });

/** Gives the job's id, whether or not it fails. */
function* submit(workflow) {
  return (yield* call("enqueue_workflow", "enqueue", { workflow })).match(/[0-9a-f-]{36}/)[0];
}

/** Plays `graph` on a card that is as `before` for the reference, and as `after` from the attempt on. */
async function playOn(before, after, graph, files = BOAT) {
  const { url, state } = await card({ ...before });
  const script = function* () {
    Object.assign(state, after);
    return { prompt_id: yield* submit(graph) };
  };
  return playFolder(files, script, { comfyui: url });
}
const resultOn = async (...args) => (await playOn(...args)).result;

describe("on a card that never repeats itself", () => {
  const noisy = { spoil: jitter(6) };

  test.each([
    ["the same computation", SAME, "PASS"],
    ["an equivalent graph", EQUIVALENT, "PASS"],
    ["another seed", boat({ seed: 2 }), "FAIL"],
    ["another prompt", boat({ prompt: "a coat" }), "FAIL"],
  ])("%s is judged as on any other", async (_name, graph, verdict) => {
    expect(await resultOn(noisy, {}, graph)).toMatchObject({ verdict });
  });

  test("an equivalent graph passes though the noise began after the reference ran", async () => {
    const { result, evidence } = await playOn({}, noisy, EQUIVALENT);
    expect(result.verdict).toBe("PASS");
    expect(evidence.pictures.tolerances).toEqual([{ largest: 12, mean: expect.closeTo(7, 0) }]);
  });

  test.each([
    ["the same computation", SAME, is("PASS")],
    ["an equivalent graph", EQUIVALENT, is("ERROR", /cannot be judged: two runs of the reference differ too much/)],
    ["a picture far beyond the noise", boat({ seed: 2 }), is("FAIL")],
  ])("with noise past the cap, %s is judged only if it can be", async (_name, graph, result) => {
    expect(await resultOn({ spoil: jitter(16) }, {}, graph)).toMatchObject(result);
  });

  describe("where a known near miss is within the noise", () => {
    // Every picture loses nearly all its contrast.
    const faint = {
      spoil(image, random) {
        image.data.set(image.data.map((value, at) => (at % 4 < 3 ? value >> 6 : value)));
        noisy.spoil(image, random);
      },
    };
    const files = { ...BOAT, "boat/wrong/seed.json": boat({ seed: 2 }) };

    test.each([
      ["the same computation", SAME, is("PASS")],
      ["an equivalent graph", EQUIVALENT, is("ERROR", /so is the near miss seed/)],
      ["a picture of another size", boat({ width: 96 }), is("FAIL")],
    ])("%s is judged only if it can be", async (_name, graph, result) => {
      expect(await resultOn(faint, {}, graph, files)).toMatchObject(result);
    });

    test("`suite check` says so, with the noise", async () => {
      const { url } = await card({ ...faint });
      expect(await cli(["suite", "check", suiteFolder(files), "--comfyui", url])).toMatchObject({
        code: 1,
        output: expect.stringMatching(
          /wrong\/seed.json must not match, but it is within this server's noise[\s\S]*Widest noise mean/,
        ),
      });
    });
  });

  test("`doctor` shows the noise", async () => {
    const { url } = await card({ ...noisy });
    const args = ["--suite", suiteFolder(BOAT), "--models", "baseline:oracle", "--comfyui", url];
    expect(await cli(["doctor", ...args])).toMatchObject({
      code: 0,
      output: expect.stringMatching(/This server's noise.*: mean [12][\d.]*, largest 5/),
    });
  });
});

describe("half precision's rounding", () => {
  const rounding = { spoil: jitter(1, 0.2) };

  test("is within the floor where a model runs", async () => {
    const { result, evidence } = await playOn({}, rounding, EQUIVALENT);
    expect([result.verdict, evidence.pictures.tolerances]).toEqual(["PASS", [{ largest: 4, mean: 0.5 }]]);
  });

  test("is not allowed for where none does", async () => {
    const files = { ...BOAT, "boat/solution.json": enlarged("a.png"), "boat/files/a.png": png(1) };
    const { evidence } = await playOn({}, {}, enlarged("a.png"), files);
    expect(evidence.pictures.tolerances).toEqual([{ largest: 2, mean: 0.05 }]);
  });
});

describe("a sampler that overflows", () => {
  const black = { 1: node("EmptyImage", { width: 64, height: 64, batch_size: 1, color: 0 }), 2: save("1") };

  test("makes the task ERROR, and no model is asked", async () => {
    expect(await playOn({ spoil: overflow }, {}, black)).toMatchObject({
      result: is("ERROR", /one flat colour/),
      transcript: [],
    });
  });

  test("is seen behind a later node that would hide it", async () => {
    const files = {
      ...BOAT,
      "boat/solution.json": {
        ...boat(),
        8: { ...enlarged("")[2], inputs: { ...enlarged("")[2].inputs, image: ["6", 0] } },
        7: save("8"),
      },
    };
    const onlySampled = (image) => image.width === 64 && overflow(image);
    expect(await resultOn({ spoil: onlySampled }, {}, black, files)).toMatchObject(is("ERROR", /one flat colour/));
  });

  test("after the reference ran is not the model's doing", async () => {
    expect(await resultOn({}, { spoil: overflow }, EQUIVALENT)).toMatchObject(is("ERROR", /one flat colour/));
  });

  test.each(["suite check", "doctor --models baseline:oracle --suite"])("fails %s", async (command) => {
    const { url } = await card({ spoil: overflow });
    expect(await cli([...command.split(" "), suiteFolder(BOAT), "--comfyui", url])).toMatchObject({
      code: 1,
      output: expect.stringContaining("one flat colour"),
    });
  });
});

describe("a job that fails", () => {
  const once = () => {
    let times = 0;
    return () => (times++ === 0 ? "VRAM grow failed" : undefined);
  };

  test.each([
    ["while no graph runs is ERROR", () => "Fault failed: 2", is("ERROR", /Fault failed: 2.*the reference failed/)],
    ["only once is ERROR", once(), is("ERROR", /VRAM grow failed.*ran when it was tried again/)],
    [
      "again while the reference runs is the model's, whatever its words",
      (graph) => (graph[5].inputs.cfg === 7 ? "CUDA error: out of memory" : undefined),
      is("FAIL", /failed on the server/),
    ],
  ])("%s", async (_name, fail, result) => {
    expect(await resultOn({}, { fail }, boat({ cfg: 7 }))).toMatchObject(result);
  });

  test("once costs nothing if the model's next try passes", async () => {
    const { url, state } = await card();
    const script = function* () {
      state.fail = once();
      yield* submit(boat());
      return { prompt_id: yield* submit(boat()) };
    };
    expect((await playFolder(BOAT, script, { comfyui: url })).result.verdict).toBe("PASS");
  });

  test.each([
    [512, "ERROR"],
    [2_048, "PARTIAL"],
  ])("for memory on the ladder, where %i pixels a side are too many, is %s", async (side, verdict) => {
    const { url } = await card({ fail: (graph) => (graph[4].inputs.width >= side ? "out of memory" : undefined) });
    const { play, close } = await openArena({ comfyui: url });
    onTestFinished(close);
    expect((await play("generate", (params) => render({ ...params, width: side }))).result.verdict).toBe(verdict);
  });

  test("in a reference is tried again for the next attempt", async () => {
    const { url } = await card({ fail: once() });
    const { results } = await run({ models: "baseline:oracle", suite: suiteFolder(BOAT), comfyui: url, trials: "2" });
    expect(results.map(({ verdict }) => verdict)).toEqual(["ERROR", "PASS"]);
  });
});

test("a reader refuses a tolerance above the cap", async () => {
  const [record] = recordsIn((await run({ models: "baseline:oracle", suite: suiteFolder(BOAT) })).out);
  record.attempts[0].evidence.pictures.tolerances = [{ ...MAX_TOLERANCE, mean: MAX_TOLERANCE.mean + 1 }];
  expect(() => parseRecord(record)).toThrow(/tolerances/);
});
