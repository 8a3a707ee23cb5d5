import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { secretsIn } from "../run/extra-secrets.ts";
import { hidePaths, withoutHome } from "./paths.ts";
import { createRedactor, shownMessage, shownStderr } from "./redact.ts";
import { cut, cutStart } from "./text.ts";

const SEEDED = { seed: 20, numRuns: 400 };
/** Capitals, digits and base64's signs: the text around a key has none of the first two. */
const keys = fc.stringMatching(/^[A-Z0-9][A-Z0-9+/]{14,60}[A-Z0-9]={0,2}$/);
const filler = fc
  .array(fc.constantFrom("word", " ", "/", "/srv/", "\\", "'", '"', ": ", "=", "\n", "é", "x".repeat(70)), {
    maxLength: 40,
    size: "max",
  })
  .map((parts) => parts.join(""));
const SPELLINGS = [
  String,
  encodeURIComponent,
  (key) => key.replaceAll("/", "\\/"),
  (key) => encodeURIComponent(key).replaceAll("%2F", "/"),
  (key) => encodeURIComponent(key).replace(/%../g, (code) => code.toLowerCase()),
  (key) => encodeURIComponent(encodeURIComponent(key)),
  (key) => JSON.stringify(key.replaceAll("=", "\\u003d").replaceAll("+", "\\u002B")),
  (key) => `Bearer ${key}`,
  (key) => `'/v1/models?key=${key}'`,
];

/** The runs of four characters of `key` that `text` holds, leaving out those that a cut's own mark could. */
function partsIn(text, key) {
  const parts = Array.from({ length: key.length - 3 }, (_, start) => key.slice(start, start + 4));
  return parts.filter((part) => /[A-Z]/.test(part) && text.includes(part));
}

describe("no part of a key is left", () => {
  test("wherever it stands in a server's message, however it is spelled, and wherever the message is cut", () => {
    const limits = fc.integer({ min: 40, max: 700 });
    fc.assert(
      fc.property(keys, filler, filler, fc.constantFrom(...SPELLINGS), limits, (key, before, after, spell, limit) => {
        const redacted = createRedactor({ secrets: [key] })(before + spell(key) + after);
        expect(partsIn(shownMessage(redacted, limit), key)).toEqual([]);
        expect(partsIn(shownStderr(redacted), key)).toEqual([]);
      }),
      SEEDED,
    );
  });

  test("of a value that was shortened as it was noted", () => {
    const limits = fc.integer({ min: 30, max: 120 });
    fc.assert(
      fc.property(keys, fc.nat(60), limits, fc.constantFrom(cut, cutStart), (key, margin, limit, shorten) => {
        const noted = shorten("x".repeat(margin) + key + "x".repeat(margin), limit);
        expect(partsIn(createRedactor({ secrets: [key] })(noted), key)).toEqual([]);
      }),
      SEEDED,
    );
  });
});

test("text that holds no secret is unchanged, and a second pass changes nothing", () => {
  fc.assert(
    fc.property(keys, filler, filler, (key, before, after) => {
      const redact = createRedactor({ secrets: [key], homes: ["/home/someone"] });
      expect(redact(before + after)).toBe(before + after);
      const once = redact(`${before}${key} /home/someone/x ${after}`);
      expect(redact(once)).toBe(once);
    }),
    SEEDED,
  );
});

test("secrets, URL credentials and home folders are removed, however they are written", () => {
  const secrets = ["sk/planted+key", "ollama", "half a pair \ud83d", undefined];
  const redact = createRedactor({ secrets, homes: ["C:\\Users\\Some One"] });
  expect(redact("sk/planted+key sk%2Fplanted%2Bkey sk\\/planted+key ollama")).toBe(
    "[redacted] [redacted] [redacted] ollama",
  );
  expect(redact("https://me:hunter2@host/x")).toBe("https://[redacted]@host/x");
  expect(redact(JSON.stringify("c:\\users\\some one\\a.png"))).toBe('"~\\\\a.png"');
  expect(redact("C:/Users/Some One/a and C:/Users/Some Ones")).toBe("~/a and C:/Users/Some Ones");
});

test.each([
  ["cannot open '/srv/comfy ui/x.png' in D:\\AI\\models", "cannot open '[path]' in [path]"],
  ["no file /models/checkpoints/a.safetensors", "no file [path]"],
  ["POST /home/someone/socket", "POST [path]"],
])("a path is hidden: %s", (text, shown) => expect(hidePaths(text)).toBe(shown));

test.each([
  "and/or 3/4",
  "Unexpected endpoint or method. (POST /chat/completions)",
  "Invalid URL (POST /v1/chat/completions)",
  "Cannot GET /gateway/models",
  "use '/v1/responses' instead",
  "see https://example.com/docs/errors",
])("what is no path is kept: %s", (text) => expect(hidePaths(text)).toBe(text));

test.each([
  ["/home/someone/models/pebble-Q4_0.gguf", "~/models/pebble-Q4_0.gguf"],
  ["/Users/Some One/pebble.gguf", "~/pebble.gguf"],
  ["C:\\Users\\someone\\pebble.gguf", "~\\pebble.gguf"],
  ["/mnt/c/Users/someone/pebble.gguf", "~/pebble.gguf"],
  ["/root/.cache/pebble.gguf", "~/.cache/pebble.gguf"],
  ["../../home/someone/pebble.gguf", "~/pebble.gguf"],
  ["/media/disk/home/someone/pebble.gguf", "~/pebble.gguf"],
  ["/run/media/someone/disk/pebble.gguf", "~/disk/pebble.gguf"],
  ["/mnt/media/q4/pebble.gguf", "/mnt/media/q4/pebble.gguf"],
  ["/models/pebble.gguf", "/models/pebble.gguf"],
  ["maker/home/pebble/4b", "maker/home/pebble/4b"],
])("a model called %s is named %s", (name, shown) => expect(withoutHome(name)).toBe(shown));

test.each([
  [{ api_key: "PLANTED-1234" }],
  [{ extra_headers: { Authorization: "Bearer PLANTED-1234" } }],
  [{ relay: { header: "Bearer PLANTED-1234" } }],
  [{ hosts: ["https://gateway.example/v1?alt=sse&key=PLANTED-1234"] }],
])("the secret in --extra %j is known by itself", (extra) => expect(secretsIn(extra)).toContain("PLANTED-1234"));

test.each(["12|abcdefgh", "someone:abcdefgh", "abcdefghIJKL"])("the whole of the token %s is a secret", (token) =>
  expect(secretsIn({ relay: `Authorization: Bearer ${token}` })).toEqual([token]),
);

test("ordinary fields of --extra are no secrets", () => {
  const extra = { reasoning: { effort: "medium" }, note: "Basic workflow", url: "https://a.example/?page=22222222" };
  expect(secretsIn(extra)).toEqual([]);
});
