import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { NEVER, openArena, until } from "../../../test/support/arena.ts";
import { card, jitter, overflow } from "../../../test/support/card.ts";
import { animation, clipTask, saveVideo, video, webp } from "../../../test/support/clips.ts";
import { boat, playFolder, suiteFolder } from "../../../test/support/folders.ts";
import { advanced, node, save } from "../../../test/support/scripts.ts";
import { openWitness } from "../../comfy/witness/witness.ts";
import { enqueue } from "../../tasks/moves.ts";
import { drawTask } from "../../tasks/suite.ts";
import { setUpAttempt } from "./references.ts";

const submits = (graph) =>
  function* () {
    return { prompt_id: yield* enqueue(graph) };
  };
const play = (solution, graph, typed) => playFolder(clipTask(solution), submits(graph), typed);
const is = (verdict, reason = /./) => ({ result: { verdict, reason: expect.stringMatching(reason) } });

const EQUIVALENT = { ...animation(), 5: advanced(animation(), {}) };
const WEBM = node("SaveWEBM", { images: ["6", 0], filename_prefix: "x", codec: "vp9", fps: 8, crf: 32 });
const withSound = (duration) => ({
  ...video({ audio: ["9", 0] }),
  9: node("EmptyAudio", { duration, sample_rate: 44_100, channels: 2 }),
});

describe("a clip", () => {
  test("is one entry in the record, and its file is reported to the model", async () => {
    const { evidence, transcript } = await play(video(), video());
    const clip = { width: 64, height: 64, frames: 3, clip: { fps: 8, format: "mp4" } };
    expect(evidence.pictures.asked).toMatchObject([[clip]]);
    expect(evidence.jobs[0].images).toMatchObject([{ ...clip, filename: "x_00001_.mp4" }]);
    expect(JSON.stringify(transcript)).toContain("x_00001_.mp4");
  });

  test.each([
    ["another way to its frames", animation(), EQUIVALENT],
    ["another quality", animation(), animation({}, { lossless: false, quality: 10 })],
    ["another saver of that kind of file", { ...animation(), 7: WEBM }, video({}, "webm")],
    ["any rate, if it has one frame", animation({ batch_size: 1 }), animation({ batch_size: 1 }, { fps: 30 })],
    [
      "its video taken apart and put together",
      withSound(1),
      {
        ...withSound(1),
        10: node("GetVideoComponents", { video: ["8", 0] }),
        11: node("CreateVideo", { images: ["10", 0], audio: ["10", 1], fps: ["10", 2] }),
        7: saveVideo("11"),
      },
    ],
    [
      "a rate that is computed",
      animation(),
      { ...video(), 10: node("GetVideoComponents", { video: ["8", 0] }), 7: webp({ fps: ["10", 2] }) },
    ],
    ["its two files in the other order", { ...animation(), 9: WEBM }, { ...EQUIVALENT, 7: WEBM, 9: webp() }],
  ])("is right with %s", async (_name, solution, graph) => {
    expect(await play(solution, graph)).toMatchObject(is("PASS"));
  });

  test.each([
    [
      "its frames",
      animation(),
      animation({ cfg: 7 }),
      /the clip differs from the reference most in frame \d of 3.*cfg/,
    ],
    ["its length", animation(), animation({ batch_size: 2 }), /has 2 frames, and should have 3/],
    ["its rate", video(), video({ fps: 9 }), /has 9 frames a second, and 8 was asked/],
    ["its kind of file", video(), animation(), /is saved as .webp, and .mp4 was asked/],
    ["being a still", animation({ batch_size: 1 }), boat(), /is a still picture, and a clip \(.webp\) was asked/],
    ["having no sound", withSound(1), video(), /has no sound/],
    ["its sound", withSound(1), withSound(2), /another sound track/],
  ])("is wrong by %s", async (_name, solution, graph, reason) => {
    expect(await play(solution, graph)).toMatchObject(is("FAIL", reason));
  });

  test("is wrong by one frame, however many are right", async () => {
    const { url, state } = await card();
    const script = function* () {
      let frame = 0;
      state.spoil = (image, random) => frame++ === 1 && jitter(2)(image, random);
      const prompt_id = yield* enqueue(EQUIVALENT);
      state.spoil = undefined;
      return { prompt_id };
    };
    const attempt = await playFolder(clipTask(animation()), script, { comfyui: url });
    expect(attempt).toMatchObject(is("FAIL", /most in frame 2 of 3/));
  });

  test.each([
    ["the same frames, encoded otherwise", jitter(16), animation({}, { quality: 10 }), is("PASS")],
    ["an equivalent graph", jitter(6), EQUIVALENT, is("PASS")],
    ["an overflow", overflow, animation(), is("ERROR", /one flat colour/)],
  ])("on a faulty card is judged as a picture is: %s", async (_name, spoil, graph, outcome) => {
    expect(await play(animation(), graph, { comfyui: (await card({ spoil })).url })).toMatchObject(outcome);
  });
});

test("nothing that an attempt can read tells of the hidden previews", async () => {
  const { context, close } = await openArena({ suite: suiteFolder(clipTask(video())) });
  const task = drawTask(context.suite, context.suite.scenarios[0], 1, "");
  const setting = await setUpAttempt(await context.references.prepare(task, "t"));
  const witness = await openWitness(context.services, { trial: "t", attempt: "a", setting });
  onTestFinished(() => witness.close().then(close));
  const seen = [];
  const read = async (path, init) => seen.push(await (await fetch(witness.url + path, init)).text());
  new WebSocket(`${witness.url.replace("http", "ws")}/ws?clientId=c`).on("message", (text) => seen.push(String(text)));
  await until(() => seen.length > 0);
  const prompt = { ...video(), 9: save("6"), 10: node("PreviewImage", { images: ["6", 0] }) };
  await read("/prompt", { method: "POST", body: JSON.stringify({ prompt, client_id: "c" }) });
  await read("/queue");
  await witness.settle(NEVER);
  for (const path of ["/history", "/api/jobs", "/view?filename=x_00001_.png"]) await read(path);
  expect(seen.join()).toMatch(/execution_success.*x_00001_\.mp4.*PNG.*SaveVideo/s);
  expect(seen.join()).not.toMatch(/hidden|uncached|GetVideoComponents|PreviewAny/);
});
