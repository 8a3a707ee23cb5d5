import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { PNG } from "pngjs";
import { describe, expect, test } from "vitest";
import { oracleRecords } from "../bench/synthetic.ts";
import { bitmapOf } from "../core/comfy/png.ts";
import { importOriginal } from "../core/store/results/imports.ts";
import { saveRecord } from "../core/store/results/records.ts";
import { cli, filesIn, ROOT, recordsIn, run, scratch, served } from "../test/support/arena.ts";
import { BOAT, png, suiteFolder } from "../test/support/folders.ts";
import { COMPACT } from "../test/support/original.ts";
import { crawl } from "../test/support/pages.ts";
import { view } from "../test/support/viewer.ts";
import { drawDifference } from "./pictures.ts";

const ORACLE = { models: "baseline:oracle" };

function stampsIn(out) {
  return readdirSync(out, { recursive: true }).map((path) => `${path} ${statSync(join(out, path)).mtimeMs}`);
}

describe("view names the cause", () => {
  test.each([
    ["a folder that is not there", async () => ["--out", join(scratch(), "absent")], "There is no results folder"],
    ["a file", async () => ["--out", join(ROOT, "package.json")], "is a file"],
    ["a port that is no number", async () => ["--out", scratch(), "--port", "many"], "--port"],
    [
      "a port that is taken",
      async () => ["--out", scratch(), "--port", new URL((await served(() => {})).url).port],
      "is in use",
    ],
  ])("of %s", async (_name, args, cause) => {
    expect(await cli(["view", ...(await args())])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
});

test("every link over a first release's folder leads somewhere, and nothing is written", async () => {
  const out = scratch();
  cpSync(join(ROOT, "test/stored/v1/results"), out, { recursive: true });
  await importOriginal(out, Buffer.from(JSON.stringify(COMPACT)));
  const before = stampsIn(out);
  const { broken, paths } = await crawl((await view(out)).url);
  expect(broken).toEqual([]);
  for (const { id, attempts } of recordsIn(out)) expect(paths).toContain(`/submissions/${id}/${attempts[0].scenario}`);
  expect(stampsIn(out)).toEqual(before);
});

test("a record that comes, is damaged or goes is shown so at once", async () => {
  const out = scratch();
  const viewer = await view(out);
  expect(await viewer.text("/")).toContain("no trial yet");
  await saveRecord(out, (await oracleRecords(1))[0]);
  expect(await viewer.text("/")).toContain("20 /20");
  const [path] = filesIn(out, "runs");
  writeFileSync(path, "{");
  expect(await viewer.text("/")).toContain(`${path} cannot be read`);
  rmSync(path);
  expect(await viewer.text("/")).toMatch(/^Can this LLM.*no trial yet/);
});

test("the board comes as a picture too, with its filters", async () => {
  const out = scratch();
  await saveRecord(out, (await oracleRecords(1))[0]);
  const { url } = await view(out);
  const svg = async (query) => (await fetch(`${url}/leaderboard.svg${query}`)).text();
  expect(await svg("")).toContain("baseline:oracle");
  expect(await svg("?vram=8")).not.toContain("baseline:oracle");
  expect(PNG.sync.read(Buffer.from(await (await fetch(`${url}/leaderboard.png`)).arrayBuffer())).width).toBe(1500);
});

test("a page whose own name points at this machine is refused", async () => {
  const { url } = await view(scratch());
  const response = await new Promise((resolve) => get(url, { headers: { host: "rebound.example" } }, resolve));
  expect(response.resume().statusCode).toBe(403);
});

describe("pictures", () => {
  const pictureRun = () => run({ ...ORACLE, suite: suiteFolder(BOAT) });

  test("that the folder lacks are said to be missing", async () => {
    const { out, trials } = await pictureRun();
    rmSync(join(out, "pictures"), { recursive: true });
    expect(await (await view(out)).text(`/submissions/${trials[0].id}/boat`)).toContain(
      "This picture is not in the folder",
    );
  });

  test("are served by their hash alone", async () => {
    const { out } = await pictureRun();
    const [{ url }, [name]] = [await view(out), readdirSync(join(out, "pictures"))];
    expect(Buffer.from(await (await fetch(`${url}/pictures/${name}`)).arrayBuffer())).toEqual(
      readFileSync(join(out, "pictures", name)),
    );
    expect((await fetch(`${url}/pictures/..%2Ffolder.json`)).status).toBe(404);
  });

  test("have a difference that is black where they are equal, and shows the smallest gap", () => {
    const one = bitmapOf(png(9, 3, 1));
    const other = { ...one, data: Buffer.from(one.data), pixels: "changed" };
    other.data[4] += 1;
    other.data[11] -= 200;
    const { data } = PNG.sync.read(drawDifference(one, other));
    expect([...data]).toEqual([0, 0, 0, 255, 50, 0, 0, 255, 255, 255, 0, 255]);
  });
});
