import { describe, expect, onTestFinished, test } from "vitest";
import { NEVER, openArena } from "../../test/support/arena.ts";
import { clipTask, video } from "../../test/support/clips.ts";
import { boat, enlarged, playFolder, png } from "../../test/support/folders.ts";
import { node } from "../../test/support/scripts.ts";
import { tampered } from "../../test/support/tampered.ts";
import { enqueue } from "../tasks/moves.ts";
import { createClient, filesOf, viewPath } from "./client.ts";
import { ServerDisk, uploadFile } from "./disk.ts";
import { openWitness } from "./witness/witness.ts";

/** A sandbox that tells which of the files that were ever reported or uploaded still hold bytes. */
async function watchedServer() {
  const refs = [];
  const server = await tampered((path, body) => {
    if (path === "/upload/image") refs.push({ ...body, filename: body.name });
    if (path.startsWith("/history/")) refs.push(...Object.values(body).flatMap(filesOf));
  });
  const listFull = async () => {
    const full = new Set();
    for (const ref of refs)
      if ((await (await fetch(server.direct + viewPath(ref))).arrayBuffer()).byteLength > 0)
        full.add(`${ref.type}/${ref.filename}`);
    return [...full];
  };
  return { url: server.url, refs, listFull };
}

const submits = (graph) =>
  function* () {
    return { prompt_id: yield* enqueue(graph) };
  };

describe("once an attempt has ended", () => {
  test("the only file with bytes is the reference's copy of the input", async () => {
    const { url, listFull } = await watchedServer();
    const files = { "a/task.md": "Enlarge a.png.", "a/files/a.png": png(1), "a/solution.json": enlarged("a.png") };
    const graph = { ...enlarged("a.png"), 9: node("PreviewImage", { images: ["1", 0] }) };
    expect((await playFolder(files, submits(graph), { comfyui: url })).result.verdict).toBe("PASS");
    expect(await listFull()).toEqual(["input/a.png"]);
  });

  test("no clip or frame has any", async () => {
    const { url, refs, listFull } = await watchedServer();
    await playFolder(clipTask(video()), submits(video()), { comfyui: url });
    expect(refs.map(({ type }) => type)).toEqual(expect.arrayContaining(["output", "temp"]));
    expect(await listFull()).toEqual([]);
  });

  test("the cache does not give the next attempt its emptied preview", async () => {
    const { target, close } = await openArena();
    onTestFinished(close);
    const prompt = { ...boat(), 7: node("PreviewImage", { images: ["6", 0] }) };
    for (const attempt of ["one", "other"]) {
      const witness = await openWitness(target.services, { trial: "t", attempt });
      await fetch(`${witness.url}/prompt`, { method: "POST", body: JSON.stringify({ prompt }) });
      await witness.settle(NEVER);
      expect((await witness.close()).jobs[0].images).toMatchObject([{ width: 64 }]);
    }
  });
});

test("what is left is counted, and a file that may be somebody else's is never emptied", async () => {
  const server = await watchedServer();
  const comfy = createClient({ url: server.url, headers: {} });
  const disk = new ServerDisk(comfy);
  expect(disk.describeLeftovers()).toBeUndefined();
  for (const [subfolder, type, isOwn] of [
    ["comfy-arena/a", "input", true],
    ["", "output", false],
  ]) {
    const ref = { filename: "a.png", subfolder, type };
    await uploadFile(comfy, new Blob(["bytes"]), ref, false);
    disk.add({ ref, isOwn, bytes: 2_500_000 });
  }
  await disk.emptyAll();
  expect(await server.listFull()).toEqual(["output/a.png"]);
  expect(disk.describeLeftovers()).toContain("1 file of 2.5 MB in output/; 1 empty file in input/comfy-arena/.");
});

test("a server that is down leaves its files in the count", async () => {
  const { url } = await tampered(() => new Response(null, { status: 503 }));
  const disk = new ServerDisk(createClient({ url, headers: {} }));
  disk.add({ ref: { filename: "a.png", subfolder: "", type: "temp" }, isOwn: true });
  await disk.emptyAll();
  expect(disk.describeLeftovers()).toContain("1 file of at least 0 MB in temp/.");
});
