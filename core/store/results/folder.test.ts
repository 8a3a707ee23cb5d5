import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, everythingIn, run, scratch } from "../../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../../test/support/folders.ts";
import { fakeProvider, queueReader } from "../../../test/support/provider.ts";

/** A folder whose run stopped after its first attempt. */
async function stopped() {
  const provider = await fakeProvider(queueReader());
  const typed = { ...provider.openai, scenarios: "health,queue" };
  const { out } = await run({ ...typed, "max-tokens": "200" });
  return { typed, out, path: join(out, "folder.json") };
}

test.each([
  ["cut short", '{"folderVersion": 1, "se'],
  ["without its seed", '{"folderVersion": 1}'],
])("--resume stops at a folder.json that is %s, changes nothing, and its advice works", async (_how, text) => {
  const { typed, out, path } = await stopped();
  writeFileSync(path, text);
  const before = everythingIn(out);
  await expect(run({ ...typed, out, resume: "true" })).rejects.toThrow(
    /folder\.json cannot be read.*move it away and resume with all of the last run's settings/,
  );
  expect(everythingIn(out)).toBe(before);

  renameSync(path, `${path}.old`);
  expect((await run({ ...typed, out, resume: "true" })).trials).toMatchObject([{ owed: 0 }]);
});

test.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a folder.json saved with %s is not damaged", async (_how, resave) => {
  const { out, path } = await stopped();
  writeFileSync(path, resave(readFileSync(path, "utf8")));
  const { trials, lines } = await run({ out, resume: "true", "max-tokens": "100000" });
  expect(trials).toMatchObject([{ owed: 0 }]);
  expect(lines.join()).not.toContain("folder.json");
});

test.each([
  ["tasks --checkpoint a.safetensors", 2, "pass --seed"],
  ["report", 0, "move it away"],
  ["doctor --comfyui sandbox --models baseline:idle --scenarios queue", 0, "move it away"],
])("`%s` names a damaged folder.json, and says what to do", async (command, code, advice) => {
  const out = scratch();
  writeFileSync(join(out, "folder.json"), "{");
  expect(await cli([...command.split(" "), "--out", out])).toMatchObject({
    code,
    stderr: expect.stringMatching(new RegExp(`folder\\.json cannot be read.*${advice}`)),
  });
});

test("where a damaged folder.json held the way to a suite folder, the error names it", async () => {
  const { out } = await run({ models: "baseline:idle", suite: suiteFolder(BOAT) });
  writeFileSync(join(out, "folder.json"), "{");
  await expect(run({ models: "baseline:idle", out })).rejects.toThrow(/folder\.json cannot be read.*pass --suite/);
});

test("a later format with other fields is not taken for damage", async () => {
  const out = scratch();
  writeFileSync(join(out, "folder.json"), '{"folderVersion": 2, "seeds": [1]}');
  await expect(run({ models: "baseline:idle", out })).rejects.toThrow(/newer release/);
});
