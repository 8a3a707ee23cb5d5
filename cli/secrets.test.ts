import { expect, test } from "vitest";
import { cli, everythingIn, recordsIn, scratch } from "../test/support/arena.ts";
import { failure, fakeProvider, openAiReply, QUEUE_SEED, queueReader } from "../test/support/provider.ts";

const KEY = "PLANTED+/ONE/TWO/THREE/FOUR==";
const ANY_PART = /PLAN|NTED|THREE|FOUR/;

/** All that a run printed and stored. */
async function traces(provider, flags = {}, env = {}) {
  const out = scratch();
  const typed = {
    ...provider.openai,
    comfyui: "sandbox",
    tools: "builtin",
    scenarios: "queue",
    seed: QUEUE_SEED,
    out,
    ...flags,
  };
  const args = Object.entries(typed).flatMap(([name, value]) => [`--${name}`, value]);
  const { code, output } = await cli(["run", ...args], { env });
  return { code, out, output, all: output + everythingIn(out) };
}

test.each([
  ["an attempt's ending", 400, 1],
  ["a set-up error", 404, 2],
  ["a stop", 402, 1],
])("a key that a provider repeats is not in %s, wherever the cut falls", async (_, status, exit) => {
  const provider = await fakeProvider([
    failure(status, { error: `POST /v1/chat/completions ${`${KEY} `.repeat(200)}` }),
  ]);
  const { code, all } = await traces(provider, {}, { ARENA_API_KEY: KEY });
  expect(code).toBe(exit);
  expect(all).toContain("POST /v1/chat/completions [redacted]");
  expect(all).not.toMatch(ANY_PART);
});

test("nor in a retry's line, a reply or its reasoning", async () => {
  const provider = await fakeProvider([
    failure(503, { error: `${KEY} `.repeat(200) }, { "retry-after": "0" }),
    openAiReply({ content: `Your key is ${KEY}`, reasoning_content: KEY }),
  ]);
  const { all, out } = await traces(provider, {}, { ARENA_API_KEY: KEY });
  expect(recordsIn(out)[0].attempts[0].transcript.map(({ role }) => role)).toContain("retry");
  expect(all).toContain("Your key is [redacted]");
  expect(all).not.toMatch(ANY_PART);
});

test.each([[{ relay: `Bearer ${KEY}` }], [{ relay: `https://gateway.example/v1?key=${encodeURIComponent(KEY)}` }]])(
  "a credential in --extra %j is sent, and is nowhere else",
  async (extra) => {
    const provider = await fakeProvider([failure(400, { error: `unknown token ${KEY}` })]);
    const { all } = await traces(provider, { extra: JSON.stringify(extra) });
    expect(provider.chats[0]).toMatchObject(extra);
    expect(all).toContain("unknown token [redacted]");
    expect(all).not.toMatch(ANY_PART);
  },
);

test.each(["/home/someone/models/pebble.gguf", "C:\\Users\\someone\\models\\pebble.gguf"])(
  "a model that its server calls %s plays without its owner's name",
  async (name) => {
    const provider = await fakeProvider(queueReader({ model: name }), { models: [name] });
    const { code, all, out } = await traces(provider);
    expect(code).toBe(0);
    expect(provider.chats[0].model).toBe(name);
    expect(recordsIn(out)[0].model.name).toMatch(/^~.models.pebble\.gguf$/);
    expect(all).not.toContain("someone");
  },
);
