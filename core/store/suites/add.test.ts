import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { filesIn, readJson, scratch } from "../../../test/support/arena.ts";
import { editorBoat, editorNode } from "../../../test/support/editor-files.ts";
import { BOAT, boat, enlarged, JPEG, png, suiteFolder, WEBP } from "../../../test/support/folders.ts";
import { node } from "../../../test/support/scripts.ts";
import { withGraph } from "../../comfy/embedded.ts";
import { addTask } from "./add.ts";
import { addFolder } from "./add-folder.ts";
import { readSuiteFolder } from "./read.ts";
import { offlineServer } from "./sources/server.ts";

/** The sandbox's classes, and these answers by the path of the request. */
function serverWith(answers = {}) {
  const request = async (path) => new Response(answers[path], { status: answers[path] ? 200 : 404 });
  return { ...offlineServer(), comfy: { request } };
}

async function add(content, { name = "a", server = serverWith() } = {}) {
  const suite = scratch();
  const { notes } = await addTask(suite, "a", join(suiteFolder({ [name]: content }), name), server);
  const folder = join(suite, "a");
  const message = readFileSync(join(folder, "task.md"), "utf8");
  return { folder, message, notes, solution: readJson(folder, "solution.json") };
}

const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

/** A PNG with one more chunk, after its header. */
function pngWith(type, ...parts) {
  const body = bytesOf(type, ...parts);
  const chunk = bytesOf(Buffer.alloc(4), body, Buffer.alloc(4));
  chunk.writeUInt32BE(body.length - 4);
  chunk.writeUInt32BE(crc32(body), body.length + 4);
  return bytesOf(png(1).subarray(0, 33), chunk, png(1).subarray(33));
}

const API = JSON.stringify(boat());
const EDITOR = JSON.stringify(editorBoat());
const UPSCALE = node("ImageScaleBy", { image: ["6", 0], upscale_method: "area", scale_by: 2 });

describe("one task", () => {
  test.each([
    ["the editor's format", EDITOR],
    ["the editor's format in a PNG", pngWith("tEXt", "workflow\0", EDITOR)],
    ["Python's NaN", pngWith("tEXt", "prompt\0", API.replace('"class_type"', '"is_changed": [NaN], "class_type"'))],
    ["compressed text", pngWith("zTXt", "prompt\0\0", deflateSync(API))],
    ["international text", pngWith("iTXt", "prompt\0\0\0\0\0", API)],
    ["an animated PNG", pngWith("comf", "prompt\0", API)],
    [
      "a WebP, the graph that ran first",
      bytesOf(WEBP, `EXIF\0workflow:${EDITOR.replace("a boat", "x")}\0prompt:${API}\0`),
    ],
    ["a JPEG", bytesOf(JPEG, `{"\0Prompt:${API}\0`)],
    ["an MP4", bytesOf("\0\0\0 ftypisom", [255, 0], API, [0])],
    [
      "a WebM with both forms in one tag",
      bytesOf([0x1a, 0x45, 0xdf, 0xa3], JSON.stringify({ prompt: API, workflow: {} })),
    ],
    ["a request's body", { prompt: boat(), client_id: "x" }],
    ["a preview alone", { ...boat(), 7: node("PreviewImage", { images: ["6", 0] }) }],
  ])("is read from %s", async (_name, content) => {
    expect((await add(content)).solution).toMatchObject({ ...boat(), 7: { class_type: "SaveImage" } });
  });

  test.each([
    [
      "a",
      editorBoat(editorNode(8, "Fancy"), editorNode(9, "SaveImage", [], { images: "8.0" })),
      /node 8 \(Fancy\) is of a class that the server lacks/,
    ],
    ["a", png(1), /holds no workflow/],
    ["a", { 1: node("LoadImage", { image: "a.png" }) }, /saves no picture/],
    ["a", { ...boat(), 6: node("VAEDecode", { vae: ["1", 2] }) }, /no saver that can run: node 6 .* samples/],
    [
      "a",
      { ...boat(), 7: node("PreviewImage", { images: ["6", 0] }), 8: node("SaveGLB", { mesh: ["5", 0] }) },
      /sound or 3D, in node 8/,
    ],
    ["a", { ...boat(), 7: node("SaveGif", { images: ["6", 0], fps: 8 }) }, /saves its clip with node 7/],
    ["../a", boat(), /no slash/],
    ["boat", boat(), /exists, and is left untouched/],
  ])("is refused, and nothing is written (%#)", async (name, content, message) => {
    const suite = suiteFolder(BOAT);
    await expect(addTask(suite, name, join(suiteFolder({ a: content }), "a"), serverWith())).rejects.toThrow(message);
    expect(filesIn(suite)).toEqual([join(suite, "boat")]);
  });

  test("needs a server for the editor's format", async () => {
    await expect(add(EDITOR, { server: offlineServer() })).rejects.toThrow(/editor's format.*--comfyui/);
  });

  test("is not held up by an unknown node that its savers do not need", async () => {
    const { notes } = await add(editorBoat(editorNode(8, "Comparer", [], { image_a: "6.0" }), editorNode(9, "Label")));
    expect(notes).toEqual(["Left out the output of node 8 (Comparer)."]);
  });

  test("leaves out the branch behind a muted node", async () => {
    const dead = { 8: node("VAEDecode", { vae: ["1", 2] }), 9: node("SaveImage", { images: ["8", 0] }) };
    const { solution, notes } = await add({ ...boat(), ...dead }, { server: offlineServer() });
    expect(solution).toEqual(boat());
    expect(notes).toEqual([expect.stringMatching(/Left out .* node 9 .* node 8 \(VAEDecode\) .* samples/)]);
  });

  test.each([
    ["a.png", "Image Saver", true],
    ["a.png", "PreviewImage", true],
    ["boat_00001_.png", "PreviewImage", false],
  ])("from %s has the branch of a %s: %s", async (name, output, isKept) => {
    const saver = node("SaveImage", { images: ["6", 0], filename_prefix: "drafts/boat" });
    const graph = { ...boat(), 7: saver, 8: UPSCALE, 9: node(output, { images: ["8", 0] }) };
    const { solution, notes } = await add(withGraph(png(1), graph), { name });
    expect([solution[8], solution[9]?.class_type]).toEqual(isKept ? [UPSCALE, "SaveImage"] : [undefined, undefined]);
    expect(notes).toEqual([expect.stringContaining(`node 9 (${output})`)]);
  });

  test("keeps a clip's saver, and asks for its rate", async () => {
    const saver = node("SaveAnimatedPNG", { images: ["6", 0], filename_prefix: "a", fps: 12, compress_level: 4 });
    const { solution, message } = await add({ ...boat(), 7: saver });
    expect(solution[7]).toEqual(saver);
    expect(message).toMatch(/SaveAnimatedPNG\n.*\n.*fps: 12/);
  });

  test("has core nodes in place of Video Combine, unless that adds frames of its own", async () => {
    const inputs = { images: ["6", 0], frame_rate: 16, format: "video/h264-mp4", loop_count: 0, pingpong: false };
    const { solution, notes } = await add({ ...boat(), 7: node("VHS_VideoCombine", inputs) });
    expect(solution[solution[7].inputs.video[0]]).toEqual(node("CreateVideo", { images: ["6", 0], fps: 16 }));
    expect(notes).toEqual(["A SaveVideo stands in for node 7 (VHS_VideoCombine)."]);
    const { images: _, ...widgets } = inputs;
    const saved = await add(editorBoat(editorNode(8, "VHS_VideoCombine", widgets, { images: "6.0" })));
    expect(saved.solution["8:video"].inputs.fps).toBe(16);
    const bouncing = { ...boat(), 7: node("VHS_VideoCombine", { ...inputs, pingpong: true }) };
    await expect(add(bouncing)).rejects.toThrow(/saves its clip with node 7/);
  });

  test("keeps every digit of a seed", async () => {
    const { solution, message } = await add(API.replace('"seed":1', '"seed":18446744073709551615'));
    expect(solution[5].inputs.seed).toBe("18446744073709551615");
    expect(message).toContain("18446744073709551615");
  });

  test("names the models that the server lacks, whatever the slashes", async () => {
    const server = serverWith();
    const loader = {
      input: { required: { ckpt_name: [["sd/base.safetensors"]] } },
      output: [],
      python_module: "nodes",
    };
    server.lookUpClass = async (name) => (name.startsWith("Checkpoint") ? loader : offlineServer().lookUpClass(name));
    expect((await add(boat({ checkpoint: "sd\\base.safetensors" }), { server })).notes).toEqual([]);
    expect((await add(boat({ checkpoint: "xl.ckpt" }), { server })).notes).toEqual([
      "The server lacks these models: xl.ckpt.",
    ]);
  });

  test("brings an older graph up to date", async () => {
    const input_mapping = [
      { new_id: "width", old_id: "side" },
      { new_id: "height", set_value: 64 },
    ];
    const replacements = JSON.stringify({ Square: [{ new_node_id: "EmptyLatentImage", input_mapping }] });
    const server = serverWith({ "/node_replacements": replacements });
    const { solution, notes } = await add({ ...boat(), 4: node("Square", { side: 64 }) }, { server });
    expect(solution).toEqual(boat());
    expect(notes).toEqual([expect.stringContaining('"Square"'), expect.stringContaining("default for batch_size")]);
  });

  test("reads a renamed class in the editor's format", async () => {
    const server = serverWith({ "/node_replacements": '{"Blank": [{"new_node_id": "EmptyLatentImage"}]}' });
    const { solution, notes } = await add(EDITOR.replace("EmptyLatentImage", "Blank"), { server });
    expect(solution[4]).toEqual(boat()[4]);
    expect(notes).toEqual([expect.stringContaining('"Blank"')]);
  });

  test("gets its input pictures from the server", async () => {
    const server = serverWith({ "/view?filename=a+b.png&subfolder=old&type=output": png(7) });
    const { folder, solution } = await add(enlarged("old\\a b.png [output]"), { server });
    expect(solution[1].inputs.image).toBe("a b.png");
    expect(readFileSync(join(folder, "files/a b.png"))).toEqual(png(7));
  });
});

describe("a folder", () => {
  test("gives a task for each workflow, and says what became of every file", async () => {
    const suite = suiteFolder(BOAT);
    const from = suiteFolder({
      "a.json": editorBoat(),
      "a.png": withGraph(png(1), boat({ prompt: "a {{red}} barn" })),
      "b.json": editorBoat(),
      "boat.json": boat({ seed: 5 }),
      "broken.json": "{",
      "large.json": enlarged("photo.png"),
      "lost.json": enlarged("gone.png"),
      "notes.txt": "",
      "odd.json": enlarged("notes.png"),
      "notes.png": "no picture",
      "photo.png": png(3),
    });
    const outcomes = await addFolder(suite, from, 2, serverWith());
    expect(outcomes.map(({ file, result, detail }) => `${file} ${result} ${detail}`)).toEqual(
      [
        /^a.json added .*a$/,
        /^a.png added .*a-png$/,
        /^b.json skipped has the same workflow as a.json/,
        /^boat.json exists/,
        /^broken.json refused is not JSON/,
        /^large.json added/,
        /^lost.json refused loads gone.png/,
        /^notes.png refused/,
        /^notes.txt skipped/,
        /^odd.json refused .* is no PNG/,
        /^photo.png skipped holds no workflow/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(readSuiteFolder(suite).scenarios.map(({ id }) => id)).toEqual(["a", "a-png", "boat", "large"]);
    expect(readJson(suite, "boat/solution.json")).toEqual(boat());
    expect(readJson(suite, "a/files/workflow.json")[2]._meta).toEqual({ title: "Subject" });
    expect(filesIn(suite, "a/wrong")).toHaveLength(2);
  });
});
