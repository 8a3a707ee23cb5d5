import { expect, onTestFinished, test } from "vitest";
import { pictureOf } from "../core/comfy/png.ts";
import { run } from "../test/support/arena.ts";
import { animation, clipTask } from "../test/support/clips.ts";
import { suiteFolder } from "../test/support/folders.ts";
import { startViewer } from "./server.ts";

test("every frame of a clip is shown, and none past its end", async () => {
  const { out, trials } = await run({ models: "baseline:oracle", suite: suiteFolder(clipTask(animation())) });
  const { url, close } = await startViewer(out, 0);
  onTestFinished(close);
  const page = await (await fetch(`${url}/submissions/${trials[0].id}/boat`)).text();
  expect(page).toContain("64 x 64, 3 frames, 8 a second, .webp");
  const paths = [...new Set(page.match(/\/(pictures|difference)\/[^"]+/g))];
  const read = async (path) => pictureOf(new Uint8Array(await (await fetch(url + path)).arrayBuffer())).pixels;
  // Three frames, and the black of their three differences.
  expect([paths.length, new Set(await Promise.all(paths.map(read))).size]).toEqual([6, 4]);
  expect((await fetch(url + paths[0].replace(/\d$/, "3"))).status).toBe(404);
});
