import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/arena.ts";
import { decodeUserText, parseHandWrittenJson, readUserText } from "./user-text.ts";

const TEXT = "café 模型 🙂\r\n";
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a byte order mark", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16", utf16(`\ufeff${TEXT}`)],
  ["big-endian UTF-16", utf16(`\ufeff${TEXT}`).swap16()],
])("%s reads as the same text", (_encoding, bytes) => expect(decodeUserText(bytes)).toBe(TEXT));

test.each([
  ["Windows-1252", Buffer.from("café", "latin1"), /not text in UTF-8.*Windows-1252/],
  ["UTF-16 with no mark", utf16("plain"), /zero bytes.*no byte order mark/],
  ["UTF-16 that is cut short", utf16("\ufeffplain").subarray(0, -1), /not text in UTF-16LE.*cut short/],
])("%s is refused with the cause", (_encoding, bytes, cause) => expect(() => decodeUserText(bytes)).toThrow(cause));

test("a file past the cap is refused unread", async () => {
  const path = join(scratch(), "large.json");
  writeFileSync(path, "");
  truncateSync(path, 3e9);
  await expect(readUserText(path, 1_000)).rejects.toThrow("larger than 1000 bytes");
});

test.skipIf(process.platform === "win32")("so is a stream that has no end", async () => {
  await expect(readUserText("/dev/zero", 1_000)).rejects.toThrow("larger than 1000 bytes");
});

test("hand-written JSON may have comments and trailing commas", () => {
  const text = '// a 6" print\n{"a": ["http://b", 2,], /* [[[ */ "__proto__": {"c": null},}';
  expect(JSON.stringify(parseHandWrittenJson(text))).toBe('{"a":["http://b",2],"__proto__":{"c":null}}');
});

test.each([
  ["nothing", "", "ValueExpected on line 1"],
  ["a missing comma", '{"a": 1\n"b": 2}', "CommaExpected on line 2"],
  ["deep lists after a quote in a comment", `// "\n${"[".repeat(50_000)}`, "nests deeper"],
  ["deep lists that the wrong brackets close", "[},".repeat(30_000), "is not JSON"],
])("hand-written JSON of %s is refused", (_what, text, cause) => {
  expect(() => parseHandWrittenJson(text)).toThrow(cause);
});
