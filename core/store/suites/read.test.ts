import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratch } from "../../../test/support/arena.ts";
import { BOAT, boat, enlarged, MP4, png, pngWith, suiteFolder } from "../../../test/support/folders.ts";
import { node } from "../../../test/support/scripts.ts";
import { parseSettings } from "../../run/settings.ts";
import { fillJson } from "../../tasks/placeholders.ts";
import { drawTask } from "../../tasks/suite.ts";
import { readSuiteFolder } from "./read.ts";

const CLEAN = {
  "boat/task.md": "Render a boat\nin {{steps}} steps.\n",
  "boat/solution.json": JSON.stringify(boat({ steps: "{{steps}}" }), null, 2),
  "boat/task.json": '{\n"level": 2, "params": {"steps": [2, 3, 4]}\n}',
  "boat/files/notes.txt": "Take {{steps}}.\n",
  "boat/files/a.png": png(1),
};
const read = (files, name) => readSuiteFolder(suiteFolder(files, name));
const draw = (suite, seed = 1) => drawTask(suite, suite.scenarios[0], seed, "");
const mapText = (change) =>
  Object.fromEntries(
    Object.entries(CLEAN).map(([path, item]) => [path, typeof item === "string" ? change(item) : item]),
  );

test("a folder is a suite of its name, whose tasks are drawn from the seed", () => {
  const suite = read(CLEAN, "My Studio");
  expect(suite).toMatchObject({ name: "My Studio", tools: "direct", scenarios: [{ id: "boat", band: "level-2" }] });
  const tasks = [1, 2, 3, 4, 5, 6, 7, 8].map((seed) => draw(suite, seed));
  expect(new Set(tasks.map(({ params }) => params.steps))).toEqual(new Set([2, 3, 4]));
  for (const { prompt, params, spec } of tasks) {
    expect(prompt).toContain(
      `in ${params.steps} steps.\n\nAttached file notes.txt:\n\`\`\`\nTake ${params.steps}.\n\`\`\``,
    );
    expect(prompt).toMatch(/"impossible".*\n.*\{"prompt_id": ".*"\}$/);
    expect(spec.turns[0].reference[5].inputs.steps).toBe(params.steps);
  }
});

test("task.json may have comments and trailing commas", () => {
  const { scenarios } = read({ ...BOAT, "boat/task.json": '{\n  // The hard one.\n  "level": 3,\n}' });
  expect(scenarios).toMatchObject([{ band: "level-3" }]);
});

test("a folder may have a built-in suite's name", () => {
  const { suite } = parseSettings({ suite: suiteFolder(BOAT, "ladder") }, {});
  expect(suite.scenarios.map(({ id }) => id)).toEqual(["boat"]);
});

describe("the version", () => {
  test.each([
    ["byte order marks", mapText((text) => `\ufeff${text}`)],
    ["UTF-16", mapText((text) => Buffer.from(`\ufeff${text}`, "utf16le"))],
    ["CRLF", mapText((text) => text.replaceAll("\n", "\r\n"))],
    [
      "litter",
      {
        ...CLEAN,
        ".DS_Store": "x",
        ".git/HEAD": "x",
        "boat/files/._a.png": "\0",
        "boat/files/Thumbs.db": "\0",
        "__MACOSX/x": "",
      },
    ],
    ["a README and a results folder", { ...CLEAN, "README.md": "Ours.", "results/folder.json": "{}" }],
    [
      "capitals",
      Object.fromEntries(
        Object.entries(CLEAN).map(([path, item]) => [
          path.replace(/task\.md|solution\.json|files/, (name) => name.toUpperCase()),
          item,
        ]),
      ),
    ],
  ])("and the tasks are the same with %s", (_name, files) => {
    const [clean, other] = [read(CLEAN), read(files)];
    expect(other.manifest).toEqual(clean.manifest);
    expect(draw(other).prompt).toBe(draw(clean).prompt);
  });

  test.each(Object.keys(CLEAN))("changes with %s", (path) => {
    const changed = path.endsWith(".png") ? png(2) : `${CLEAN[path]} `;
    expect(read({ ...CLEAN, [path]: changed }).version).not.toBe(read(CLEAN).version);
  });
});

describe("a picture's metadata", () => {
  const hidden = pngWith("tEXt", 'prompt\0{"api_key": "SECRET"}');
  const files = { ...BOAT, "boat/files/a.png": hidden };

  test("is taken out, and the suite is then that of the bare picture", () => {
    expect(draw(read(files)).spec.pictures["a.png"]).toEqual({ bytes: png(1), lostMetadata: true });
    expect(read(files).version).toBe(read({ ...BOAT, "boat/files/a.png": png(1) }).version);
  });

  test("stays where task.json says so", () => {
    const { pictures } = draw(read({ ...files, "boat/task.json": { keepMetadata: true } })).spec;
    expect(pictures["a.png"]).toEqual({ bytes: hidden, lostMetadata: false });
  });
});

test("a video in files/ is an input, less its metadata", () => {
  const solution = { 1: node("LoadVideo", { file: "a.mp4" }), 2: node("SaveVideo", { video: ["1", 0] }) };
  const { pictures, texts } = draw(read({ ...BOAT, "boat/solution.json": solution, "boat/files/a.mp4": MP4 })).spec;
  expect(pictures["a.mp4"]).toMatchObject({ bytes: { length: MP4.length }, lostMetadata: true });
  expect(texts).toEqual({});
});

test("an attached workflow may be as large as a solution", () => {
  const { texts } = draw(read({ ...BOAT, "boat/files/a.json": boat({ prompt: "x".repeat(200_000) }) })).spec;
  expect(texts["a.json"].length).toBeGreaterThan(200_000);
});

describe("seeds", () => {
  const SILENT = { ...BOAT, "boat/task.md": "Render a boat." };
  const saved = { "boat/files/a.png": pngWith("zTXt", "prompt\0\0", deflateSync(JSON.stringify(boat()))) };

  test.each([
    ["nothing speaks of them", {}, true],
    ["only removed metadata does", saved, true],
    ["a word merely holds the letters", { "boat/task.md": "Linseed oil, with SeedVR2." }, true],
    ["a later message does", { "boat/task-2.md": "Another Seed.", "boat/solution-2.json": boat({ seed: 2 }) }, false],
    ["an attached file does", { "boat/files/a.json": { noise_seed: 1 } }, false],
    ["a drawn value does", { "boat/task.md": "{{a}}", "boat/task.json": { params: { a: ["Go.", "seed 1"] } } }, false],
    ["kept metadata does", { ...saved, "boat/task.json": { keepMetadata: true } }, false],
    [
      "a message has the number",
      { "boat/task.md": "Ziarno 73194.", "boat/solution.json": boat({ seed: 73194 }) },
      false,
    ],
  ])("where %s", (_name, files, areFree) => {
    expect(draw(read({ ...SILENT, ...files })).spec.free).toEqual(areFree ? ["seed"] : []);
  });

  // The versions that these folders had while every seed was fixed.
  test("change a suite's version only where they become free", () => {
    const solved = (solution) => ({ "a/task.md": "Go.", "a/solution.json": JSON.stringify(solution) });
    const blank = node("EmptyImage", { width: 8 });
    expect(read(solved({ 1: blank })).version).toBe("1748ce07530e");
    expect(read(solved({ 1: node("KSampler", { seed: 1 }) })).version).not.toBe("5e2f465a0339");
  });
});

const { "boat/solution.json": _solution, ...UNSOLVED } = BOAT;
test.each([
  [
    { ...BOAT, "boat/solution.json": { nodes: [], links: [] } },
    /solution\.json is a workflow in the editor's format.*Export \(API\)/,
  ],
  [{ ...BOAT, "boat/wrong/a.json": { nodes: [], links: [] } }, /wrong.a\.json is a workflow in the editor's format/],
  [{ ...BOAT, "boat/solution.json": "{" }, /solution\.json is not JSON/],
  [{ ...BOAT, "boat/solution.json": "[".repeat(99) }, /nests deeper/],
  [{ ...BOAT, "boat/solution.json": { 1: { inputs: {} } } }, /no class for node 1/],
  [{ ...BOAT, "boat/solution.json": {} }, /no nodes/],
  [UNSOLVED, /solution\.json is missing.*"impossible"/],
  [{ "boat/solution.json": boat() }, /task\.md is missing/],
  [{ ...BOAT, "boat/task.md": " \n" }, /task\.md is empty/],
  [{ ...BOAT, "boat/task.md": Buffer.from("Café", "latin1") }, /task\.md is not text in UTF-8/],
  [{ ...BOAT, "boat/task-3.md": "More." }, /task-2\.md is missing/],
  [{ ...BOAT, "boat/task-2.md": "More." }, /solution-2\.json is missing/],
  [{ ...BOAT, "boat/task2.md": "More." }, /task2\.md is misnamed/],
  [{ ...BOAT, "boat/task-9.md": "More." }, /turn from 1 to 8/],
  [{ ...BOAT, "boat/task.md": "In {{step}} steps." }, /task\.md has \{\{step\}\}.*task\.json/],
  [{ ...BOAT, "boat/task.json": "{\nlevel: 2}" }, /task\.json is not JSON.*line 2/],
  [{ ...BOAT, "boat/task.json": { levle: 2 } }, /task\.json is not valid.*levle/],
  [{ ...BOAT, "boat/task.json": { level: 4 } }, /level: must be 1, 2 or 3/],
  [{ ...BOAT, "boat/task.json": { free: "seed" } }, /free: must be a list/],
  [{ ...BOAT, "boat/task.json": { free: ["4.steps"] } }, /calls "4\.steps" free, but no solution/],
  [{ ...BOAT, "boat/task.json": { free: ["5.model"] } }, /calls "5\.model" free/],
  [{ ...UNSOLVED, "boat/task.json": { impossible: "x" } }, /does not say where x would be listed.*"listing"/],
  [{ ...BOAT, "boat/files/a.mp4": MP4.subarray(0, 100) }, /a\.mp4 is no MP4/],
  [{ ...BOAT, "boat/task.json": { params: { a: [] } } }, /params\.a/],
  [{ ...BOAT, "boat/task.json": { impossible: "x" } }, /solution\.json solves what task\.json calls impossible/],
  [{ ...BOAT, "boat/solution.json": enlarged("a.png") }, /loads a\.png, which is not in .*files/],
  [{ ...BOAT, "boat/solution.json": enlarged("a.png"), "boat/files/A.PNG": png(1) }, /It has A\.PNG/],
  [
    {
      ...BOAT,
      "boat/solution.json": enlarged("{{f}}"),
      "boat/files/a.png": png(1),
      "boat/task.json": { params: { f: ["a.png", "b.png"] } },
    },
    /loads b\.png/,
  ],
  [{ ...BOAT, "boat/files/a.png": "version https://git-lfs.github.com/spec/v1" }, /a\.png is no PNG.*git lfs pull/],
  [{ ...BOAT, "boat/files/a.tiff": Buffer.from("II*\0") }, /a\.tiff is not text.*PNG, JPEG or WebP/],
  [{ ...BOAT, "boat/files/more/a.png": png(1) }, /more is a folder/],
  [{ ...BOAT, "boat/files/a.txt": "x".repeat(100_001) }, /a\.txt takes 100001 bytes, and the limit is 100000/],
  [{ "task.md": "Render." }, /is one task/],
  [{}, /holds no task.*suite add/],
  [
    Object.fromEntries(Array.from({ length: 101 }, (_, id) => [`${id}/task.md`, "x"])),
    /101 tasks, and the limit is 100/,
  ],
])("a wrong folder gets a message with the file and the cure (%#)", (files, message) => {
  expect(() => read(files)).toThrow(message);
});

test("a file past its limit is refused unread", () => {
  const folder = suiteFolder({ ...BOAT, "boat/files/a.png": "" });
  truncateSync(join(folder, "boat/files/a.png"), 3e9);
  expect(() => readSuiteFolder(folder)).toThrow(/a\.png takes 3000000000 bytes/);
});

test("a link is followed inside the folder, and never out of it", () => {
  const outside = scratch();
  writeFileSync(join(outside, "secret.txt"), "private");
  const withLink = (target, path) => {
    const folder = suiteFolder({ ...BOAT, "style.txt": "Our style.", ".env": "KEY=1" });
    if (path.startsWith("boat/files/")) mkdirSync(join(folder, "boat/files"));
    symlinkSync(target, join(folder, path));
    return readSuiteFolder(folder);
  };
  expect(draw(withLink("../../style.txt", "boat/files/style.txt")).prompt).toContain("Our style.");
  for (const [target, path] of [
    [join(outside, "secret.txt"), "boat/files/a.txt"],
    [outside, "boat/files"],
    [outside, "other"],
    ["../../.env", "boat/files/a.txt"],
    ["nowhere", "boat/task-2.md"],
  ])
    expect(() => withLink(target, path)).toThrow(/is a link that does not lead to something in the suite's folder/);
});

test("an attached file cannot close its own fence", () => {
  expect(draw(read({ ...BOAT, "boat/files/a.md": "```\nx\n````" })).prompt).toContain("`````\n```\nx\n````\n`````");
});

test("any value fills JSON as itself, and stays text inside a string", () => {
  const value = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("{{v}}", '"\\', "$&"),
    fc.integer(),
    fc.boolean(),
  );
  const fills = fc.property(value, (v) => {
    expect(JSON.parse(fillJson('["{{v}}", "a \\"{{ v }}\\"", {{v}}]', { v }))).toEqual([v, `a "${v}"`, v]);
  });
  fc.assert(fills, { seed: 1 });
});

test("a solution keeps two inputs of one name apart, and loses its viewers", () => {
  const solution = {
    ...enlarged("before/a.png"),
    4: node("LoadImage", { image: "after\\a.png [input]" }),
    5: node("ImageCompare", { image_a: ["1", 0], image_b: ["4", 0] }),
  };
  const files = { "boat/files/before-a.png": png(1), "boat/files/after-a.png": png(2) };
  const [{ reference }] = draw(read({ ...BOAT, ...files, "boat/solution.json": solution })).spec.turns;
  expect(reference).toEqual({ ...enlarged("before-a.png"), 4: node("LoadImage", { image: "after-a.png" }) });
});
